"""Results that are slow to compute, kept in the user's cache folder.

An entry begins with a digest of its stamp and its contents, so one that is out of date, cut short
or damaged reads as missing. So does one that could not be written.
"""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

import platformdirs


def load(name: str, stamp: str = "") -> bytes | None:
    with contextlib.suppress(OSError), _path(name).open("rb") as file:
        seal, contents = file.readline(), file.read()
        if seal == _seal(stamp, contents):
            return contents
    return None


def save(name: str, contents: bytes, stamp: str = "") -> None:
    """Processes may save the same name at once: readers see one whole entry or the other."""
    path = _path(name)
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.writelines([_seal(stamp, contents), contents])
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _path(name: str) -> Path:
    folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(folder, "coreset-gym", name)


def _seal(stamp: str, contents: bytes) -> bytes:
    return f"{stamp} {hashlib.sha256(contents).hexdigest()}\n".encode()
