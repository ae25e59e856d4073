"""JSON, JSON Lines and GeoJSON. Nested keys become names such as `pickup.x`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyproj

from coreset_gym.readers.text import read_whole

_SPACE = re.compile(r"[\s\x1e]*")


def read_json(path: Path) -> pd.DataFrame:
    try:
        values = list(_values(read_whole(path)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}.") from None
    whole = values[0] if len(values) == 1 else values
    if not isinstance(whole, dict):
        return _table(whole)
    if "features" in whole:
        return _in_degrees(_table(whole["features"]), whole.get("crs"))
    if whole.keys() >= {"columns", "data"}:
        return pd.DataFrame(whole["data"], columns=whole["columns"])
    lists = {key: each for key, each in whole.items() if isinstance(each, list) and each}
    tables = [key for key, each in lists.items() if isinstance(each[0], dict)]
    if len(tables) > 1:
        raise ValueError(f"it has several lists of records, {tables}: save the one to read alone.")
    if tables:
        return _table(whole[tables[0]])
    if not all(isinstance(each, list | dict) for each in whole.values()):
        return _table([whole])
    by_column = pd.DataFrame(whole)  # as pandas writes it, unless each key is a record's id
    is_by_record = by_column.index.astype(str).str.lower().str.contains(r"(?:x|lat\w*)$").any()
    return by_column.T.rename_axis("name") if is_by_record else by_column


def _values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        value, end = decoder.raw_decode(text, start)
        yield value


def _table(records: Any) -> pd.DataFrame:
    if not isinstance(records, list) or not records:
        raise ValueError("it has no records.")
    if all(isinstance(record, list) for record in records):
        return pd.DataFrame(records)
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("not all of its records are objects.")
    return pd.DataFrame([dict(_flat(record)) for record in records])


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    match value:
        case {"geometry": geometry, "properties": dict() | None as properties}:
            own_id = {"id": value["id"]} if "id" in value else {}
            yield from _flat(own_id | (properties or {}), name)
            yield from _flat(geometry or {}, name)
        case {"type": shape, "coordinates": [list(), *_]}:
            raise ValueError(f"it has a {shape}, and only points are read.")
        case {"type": _, "coordinates": [lon, lat, *_]}:
            yield from _flat({"lon": lon, "lat": lat}, name)
        case dict():
            for key, each in value.items():
                yield from _flat(each, f"{name}.{key}" if name else key)
        case [int() | float(), int() | float()] | [int() | float(), int() | float(), _]:
            yield from _flat({"x": value[0], "y": value[1]}, name)
        case _:
            yield name, value


def _in_degrees(rows: pd.DataFrame, crs: Any) -> pd.DataFrame:
    """GIS programs still write other coordinate systems than GeoJSON's own, and then name them."""
    match crs:
        case {"properties": {"name": str(name)}} if "lon" in rows:
            try:
                to_degrees = pyproj.Transformer.from_crs(name, "EPSG:4326", always_xy=True)
            except pyproj.exceptions.ProjError:
                raise ValueError(f"its coordinate system {name!r} is unknown.") from None
            rows["lon"], rows["lat"] = to_degrees.transform(rows["lon"], rows["lat"])
    return rows
