import pytest

import kbqa
from kbqa import demo_file


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keep the tests away from the user's cache and default KB."""
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        # The variable is for child processes; not every platform's cache folder follows it.
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setattr(demo_file, "user_cache_path", cache.joinpath)
        patch.delenv("KBQA_KB", raising=False)
        yield


@pytest.fixture(scope="session")
def demo(isolated_environment):
    with kbqa.demo_kb() as kb:
        yield kb
