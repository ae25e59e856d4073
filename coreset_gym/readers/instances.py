"""Task positions from VRPLIB, TSPLIB and Solomon files. Demands and time windows are not read."""

import collections
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

MAX_BYTES = 200_000_000
_EARTH_RADIUS = 6378.388  # kilometres, as TSPLIB defines it
_SECTION = re.compile(r"([A-Z_]+)_SECTION\s*:?")
_SPECIFICATION = re.compile(r"([A-Z_]+)\s*:\s*(.*)")
_SOLOMON_HEADER = re.compile(r"CUST\s*NO.*XCOORD.*YCOORD.*")

Row = tuple[int, list[str]]  # a line's number and its words


class Instance(NamedTuple):
    points: np.ndarray  # (nodes, 2) float64, in order of node number
    depots: np.ndarray  # rows of `points`; the first if the file names none


def read_instance(path: str | os.PathLike[str]) -> Instance:
    """The format is told by the content. GEO coordinates become kilometres east and north."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"There is no instance file {file}.")
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return _parse(file.read_text("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise ValueError(f"{file}: {error}.") from None


def _parse(text: str) -> Instance:
    specifications, sections = _split(text)
    if "NODE_COORD" not in sections and "CUSTOMER" not in sections:
        raise ValueError(
            "it has no coordinates. Tasks need a NODE_COORD_SECTION (VRPLIB, TSPLIB) or a table "
            "of customers (Solomon); distances alone do not place them"
        )
    solomon = "NODE_COORD" not in sections
    nodes = _nodes(sections["CUSTOMER" if solomon else "NODE_COORD"], 7 if solomon else 3)
    stated = specifications.get("DIMENSION", str(len(nodes)))
    if stated != str(len(nodes)):
        raise ValueError(f"it lists {len(nodes)} nodes, and its DIMENSION says {stated}")
    numbers = sorted(nodes)
    points = np.array([nodes[number] for number in numbers]).reshape(-1, 2)
    if specifications.get("EDGE_WEIGHT_TYPE") == "GEO" and len(points):
        points = _project(points)
    return Instance(points, _depots(sections.get("DEPOT", []), numbers))


def _split(text: str) -> tuple[dict[str, str], dict[str, list[Row]]]:
    specifications: dict[str, str] = {}
    sections: dict[str, list[Row]] = collections.defaultdict(list)
    rows: list[Row] = []
    for number, raw in enumerate(text.upper().split("\n"), 1):
        line = raw.strip(" \t\x1a")
        if line == "EOF":
            break
        if match := _SECTION.fullmatch(line):
            rows = sections[match[1]]
        elif match := _SPECIFICATION.fullmatch(line):
            specifications[match[1]] = match[2]
        elif _SOLOMON_HEADER.fullmatch(line):
            rows = sections["CUSTOMER"]
        elif words := line.partition("#")[0].split():
            rows.append((number, words))
    return specifications, sections


def _nodes(rows: list[Row], n_columns: int) -> dict[float, list[float]]:
    nodes: dict[float, list[float]] = {}
    for line, words in rows:
        if len(words) != n_columns:
            raise ValueError(
                f"line {line} has {len(words)} values, and a node in the plane has {n_columns}"
            )
        number, *point = (_number(line, word) for word in words[:3])
        if nodes.setdefault(number, point) != point:
            raise ValueError(f"line {line} gives node {number:g} a second position")
    return nodes


def _depots(rows: list[Row], numbers: list[float]) -> np.ndarray:
    named = [_number(line, word) for line, words in rows for word in words if word != "-1"]
    if unknown := set(named) - set(numbers):
        raise ValueError(f"its depot {min(unknown):g} is not among its nodes")
    return np.unique(np.searchsorted(numbers, named or numbers[:1]))


def _number(line: int, word: str) -> float:
    try:
        if abs(value := float(word)) < 1e15:
            return value
    except ValueError:
        pass
    hint = " (write decimals with a point)" * ("," in word)
    raise ValueError(f"line {line} holds {word!r} in place of a finite number{hint}")


def _project(points: np.ndarray) -> np.ndarray:
    """Latitude and longitude as degrees.minutes, by the azimuthal equidistant projection."""
    degrees = np.trunc(points)
    latitude, longitude = np.radians(degrees + (points - degrees) * 100 / 60).T
    middle = latitude.mean()
    longitude = longitude - np.angle(np.exp(1j * longitude).mean())
    east = np.cos(latitude) * np.sin(longitude)
    ahead, above = np.cos(latitude) * np.cos(longitude), np.sin(latitude)
    north = np.cos(middle) * above - np.sin(middle) * ahead
    arc = np.arctan2(np.hypot(east, north), np.sin(middle) * above + np.cos(middle) * ahead)
    return _EARTH_RADIUS * np.stack([east, north], axis=1) / np.sinc(arc / np.pi)[:, None]
