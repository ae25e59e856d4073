"""What a file is, for a command that takes any: a map, an instance, a log of tasks or a trace."""

import re
from collections.abc import Mapping
from pathlib import Path

from coreset_gym.readers.columns import OPTIONS, Choice, Columns, open_columns
from coreset_gym.readers.instances import is_instance
from coreset_gym.readers.tables.vocabulary import TASKS, TRACE

_MAP_SUFFIXES = {".map", ".yaml", ".yml", ".png", ".pgm", ".pbm", ".bmp", ".jpg", ".jpeg", ".tif"}
_MOVING_AI = re.compile(rb"(?im)^\W*type\s+octile")
_BOTH = {**TASKS, **{f"client {name}": role for name, role in TRACE.items()}}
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
    with open_columns(path, _BOTH, (), options) as found:
        return "task_log" if found.table.header and _is_log(found, bool(columns)) else "trace"


def _is_log(columns: Columns, is_told: bool) -> bool:
    """A log has roles that only logs have, or ids that never come again."""
    table, ids = columns.table, columns.candidates("client id")
    if ids and not any(map(table.has_repeats, ids)):
        return True
    work = [table.headings[c] for r in _WORK if columns.is_named(r) for c in columns.candidates(r)]
    has_ids, has_times = columns.is_named("client id"), columns.is_named("client t")
    if has_ids and has_times:  # a client may have a goal, and a step an end
        return not all(heading.has("goal|target|end") for heading in work)
    is_numbered = any(table.headings[each].without("id|name") for each in columns.candidates("id"))
    is_released = columns.is_named("t") and not (has_times or has_ids)
    is_timeless = "client t" not in columns and not is_told
    return is_numbered or is_released or is_timeless or any(role in columns for role in _TERMS)
