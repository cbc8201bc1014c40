import uuid

import postgresql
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


@pytest.fixture(scope="session")
def postgresql_url():
    if not postgresql.PG_CTL:
        pytest.skip("PostgreSQL is not installed")
    with postgresql.postgresql() as url:
        yield url


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_place(request, tmp_path_factory):
    """Makes a place for a KB, on each back end in turn."""
    if request.param == "sqlite":
        return lambda: str(tmp_path_factory.mktemp("kb") / "kb.db")
    url = request.getfixturevalue("postgresql_url")
    return lambda: f"{url}?schema=kb_{uuid.uuid4().hex}"
