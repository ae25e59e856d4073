"""The frames of the last few files, so that many environments on one file parse it once."""

import hashlib
import os
import threading
from pathlib import Path
from typing import Any

import cachetools

from coreset_gym.readers.columns import Choice
from coreset_gym.readers.frames import Frames, resample
from coreset_gym.readers.report import Report
from coreset_gym.readers.traces import read_trace


def load_frames(
    source: Any,
    columns: Choice,
    time_format: str | None,
    time_step: float | None,
    max_gap: float | None,
) -> Frames:
    """Read and resample a trace, and tell what was used and what was lost."""
    read = _read_file if isinstance(source, str | os.PathLike) else _read
    frames, report = read(source, columns, time_format, time_step, max_gap)
    report.warn()
    return frames


def _read(
    source: Any, columns: Choice, time_format: str | None, *steps: Any
) -> tuple[Frames, Report]:
    recording = read_trace(source, columns, time_format)
    return resample(recording, *steps), recording.report


def _cache_key(path: str | os.PathLike[str], *settings: Any) -> str:
    """By the contents, since a file can change without changing its size or its time stamp."""
    with Path(path).expanduser().open("rb") as file:
        return repr((path, hashlib.file_digest(file, "sha256").hexdigest(), settings))


_read_file = cachetools.cached(cachetools.LRUCache(2), _cache_key, threading.Lock())(_read)
