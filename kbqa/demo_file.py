"""The demo KB's database file, built from the packaged Turtle on first use."""

import atexit
from functools import cache
from pathlib import Path
from zlib import crc32

from platformdirs import user_cache_path

from kbqa.errors import StoreError
from kbqa.store.format import FORMAT_VERSION

SOURCES = sorted(Path(__file__).with_name("demo").glob("*.ttl"))


def demo_file(*, rebuild: bool = False) -> Path:
    """The built file: in the user's cache, or in a temporary folder where the cache cannot be written."""
    checksum = crc32(b"".join(source.read_bytes() for source in SOURCES))
    name = f"demo-{FORMAT_VERSION}-{checksum:08x}.db"
    try:
        return _built(user_cache_path("kbqa") / name, rebuild)
    except (OSError, StoreError):
        return _built(_temporary_folder() / name, rebuild)


def _built(path: Path, rebuild: bool) -> Path:
    if rebuild or not path.exists():
        from tempfile import TemporaryDirectory

        from kbqa.kb_loader import load

        path.parent.mkdir(parents=True, exist_ok=True)
        # Built aside and then renamed, so that another process never opens half a file.
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            load(SOURCES, draft)
            draft.replace(path)
    return path


@cache
def _temporary_folder() -> Path:
    from shutil import rmtree
    from tempfile import mkdtemp

    folder = mkdtemp(prefix="kbqa-")
    atexit.register(rmtree, folder, ignore_errors=True)
    return Path(folder)
