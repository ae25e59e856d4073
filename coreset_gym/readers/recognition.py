"""What a file is, for a command that takes any: a map, an instance, a log of tasks or a trace."""

import re
from collections.abc import Mapping
from pathlib import Path

from coreset_gym.readers.columns import OPTIONS, Choice, Columns, open_columns
from coreset_gym.readers.instances import is_instance
from coreset_gym.readers.tables.vocabulary import TASKS, TRACE

_MAP_SUFFIXES = {".map", ".yaml", ".yml", ".png", ".pgm", ".pbm", ".bmp", ".jpg", ".jpeg", ".tif"}
_MOVING_AI = re.compile(rb"(?im)^\W*type\s+octile")
_WORK = ("service", "drop_service", "due", "drop_due", "drop_x", "drop_lon", "drop_point")
_TERMS = (*_WORK, "priority", "earliest", "drop_place")


def kind_of_file(path: Path, columns: Choice = None) -> str:
    """The roles in `columns` count too."""
    with path.open("rb") as file:
        if path.suffix.lower() in _MAP_SUFFIXES or _MOVING_AI.search(file.read(4096)):
            return "map"
    if is_instance(path):
        return "instance"
    given = dict(columns) if isinstance(columns, Mapping) else {}
    if given.keys() & (TASKS.keys() - TRACE.keys()):
        return "task_log"
    options = {key: given[key] for key in OPTIONS if key in given}
    with open_columns(path, TASKS | {f"client {k}": v for k, v in TRACE.items()}, (), options) as c:
        return "task_log" if c.table.header and _is_log(c, bool(columns)) else "trace"


def _is_log(columns: Columns, is_told: bool) -> bool:
    """A log has roles that only logs have, or ids that never come again."""
    table = columns.table
    has_clients = columns.is_named("client id") and columns.is_named("client t")
    if any(map(columns.is_named, _WORK)):
        return True
    if not has_clients:
        has_ids = columns.is_named("client id")
        is_numbered = "id" in columns and table.headings[columns.ranked("id")[0][0]].without(
            "id|name"
        )
        is_released = columns.is_named("t") and not columns.is_named("client t") and not has_ids
        is_timeless = "client t" not in columns and not is_told
        if is_released or is_numbered or is_timeless or any(role in columns for role in _TERMS):
            return True
    ids = columns.candidates("client id")
    return bool(ids) and not any(map(table.has_repeats, ids))
