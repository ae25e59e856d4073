"""Results that are slow to compute, kept in the user's cache folder.

An entry begins with a digest of its key and its contents, so one that is out of date, cut short
or damaged reads as missing. So does one that could not be written.
"""

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs

from coreset_gym.storage.files import replacing


def load(name: str, key: str = "") -> bytes | None:
    with contextlib.suppress(OSError), _path(name).open("rb") as file:
        seal, contents = file.readline(), file.read()
        if seal == _seal(key, contents):
            return contents
    return None


def save(name: str, contents: bytes, key: str = "") -> None:
    """Processes may save the same name at once: readers see one whole entry or the other."""
    with contextlib.suppress(OSError), replacing(_path(name)) as draft, draft.open("wb") as file:
        file.writelines([_seal(key, contents), contents])


def _path(name: str) -> Path:
    folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(folder, "coreset-gym", name)


def _seal(key: str, contents: bytes) -> bytes:
    return f"{key} {hashlib.sha256(contents).hexdigest()}\n".encode()
