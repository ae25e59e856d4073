"""The frames of the last few files, so that many environments on one file parse it once."""

import hashlib
import os
from pathlib import Path
from typing import Any

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.frames import Frames, resample
from coreset_gym.readers.report import Report
from coreset_gym.readers.traces import read_trace

_SIZE = 2
_recent: dict[str, tuple[Frames, Report]] = {}


def load_frames(
    source: Any,
    columns: Columns,
    time_format: str | None,
    time_step: float | None,
    max_gap: float | None,
) -> Frames:
    """Read and resample a trace, and warn of whatever was lost or is in doubt."""
    key = None
    if isinstance(source, str | os.PathLike):
        key = repr((source, _digest(Path(source)), columns, time_format, time_step, max_gap))
    entry = _recent.pop(key, None) if key else None
    if entry is None:
        recording = read_trace(source, columns, time_format)
        entry = resample(recording, time_step, max_gap), recording.report
    if key:
        _recent[key] = entry
        for old in list(_recent)[:-_SIZE]:
            _recent.pop(old, None)
    frames, report = entry
    report.warn()
    return frames


def _digest(path: Path) -> str:
    """Of the contents, since a file can change without changing its size or its time stamp."""
    with path.expanduser().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
