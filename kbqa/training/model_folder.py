"""Writing a model folder."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kbqa.errors import InputError, ModelError
from kbqa.model.manifest import Manifest


@contextmanager
def writing_model(out: Path, read: Callable[[Path], object] = Manifest.read) -> Iterator[Path]:
    """A scratch folder whose files move to `out` if the block succeeds, so a failed run spoils no model."""
    try:
        if out.exists() and any(out.iterdir()):
            read(out)
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.")
    except ModelError as error:
        raise InputError(f"{out} holds something other than a model; give a new or empty folder") from error
    except OSError as error:
        raise InputError(f"cannot write the model to {out}: {error.strerror}") from error
    with scratch as folder:
        yield Path(folder)
        # The manifest goes last, so a folder that has one is whole.
        for path in sorted(Path(folder).iterdir(), key=lambda path: path.suffix == ".json"):
            path.replace(out / path.name)
