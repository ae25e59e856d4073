"""The one way in which we write a file: whole, or not at all."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

DRAFT = ".draft-"  # begins the name of a file that is being written, or was at a kill


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft to write, with the same ending, which then takes the file's place.

    A full disk, an error or a kill leaves the old file as it was. An OSError names the file.
    """
    if Path(path).is_char_device() or Path(path).is_fifo():  # such as /dev/stdout
        yield Path(path)
        return
    target = Path(path).resolve()  # through a link, and not over it
    draft = target.with_name(f"{DRAFT}{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def to_json(value: Any, **options: Any) -> str:
    """NumPy's values become plain ones, and any other object its description."""

    def plain(each: Any) -> Any:
        return each.tolist() if isinstance(each, np.ndarray | np.generic) else str(each)

    return json.dumps(value, default=plain, **options)
