"""The field's benchmark files: VRPLIB, TSPLIB, Solomon's, and Li and Lim's."""

import collections
import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coreset_gym.readers.text import open_text, read_whole

_EARTH_RADIUS = 6378.388  # kilometres, as TSPLIB defines it
_SECTION = re.compile(r"([A-Z_]+)_SECTION\s*:?")
_SPECIFICATION = re.compile(r"([A-Z_]+)\s*:\s*(.*)")
_SOLOMON_SECTIONS = {"CUSTOMER": r"CUST\s*NO.*XCOORD.*YCOORD.*", "FLEET": r"NUMBER\s+CAPACITY"}
_LI_AND_LIM = r"^[ \t]*(?:\d\S*[ \t]+){2}\d\S*\s*\n\s*(?:-?\d\S*[ \t]+){8}\d+\s*$"
_SIGNS = rf"^\s*(\w+_SECTION\s*:?\s*$|EDGE_WEIGHT_TYPE\s*:|CUST\s*NO.*XCOORD)|{_LI_AND_LIM}"
_NODE_WIDTHS = {"NODE_COORD": 3, "CUSTOMER": 7, "PAIRED": 9}
_CONSTRAINTS = {
    "demands": {"DEMAND", "CUSTOMER", "PAIRED", "PICKUP_AND_DELIVERY"},
    "time windows": {"TIME_WINDOW", "CUSTOMER", "PAIRED", "PICKUP_AND_DELIVERY"},
    "service times": {"SERVICE_TIME", "CUSTOMER", "PAIRED", "PICKUP_AND_DELIVERY"},
    "paired deliveries": {"PAIRED", "PICKUP_AND_DELIVERY"},
}

Line = tuple[int, list[str]]  # its number and its words


class Instance(NamedTuple):
    points: np.ndarray  # (nodes, 2) float64, in order of node number
    depots: np.ndarray  # rows of `points`; the first if the file names none
    constraints: tuple[str, ...]  # what else the file holds, such as "time windows"


class InstanceFile(NamedTuple):
    """Solomon's and Li and Lim's tables are given the names of sections too."""

    specifications: dict[str, str]
    sections: dict[str, list[Line]]

    def table(self, section: str, width: int) -> np.ndarray:
        """A row per node, in order of the node numbers in its first column."""
        nodes: dict[float, list[float]] = {}
        for line, words in self.sections[section]:
            if words == ["-1"]:  # closes a section
                continue
            if len(words) != width:
                raise ValueError(f"line {line} has {len(words)} values, where a node has {width}")
            row = [to_number(word, f"line {line}") for word in words]
            if nodes.setdefault(row[0], row) != row:
                raise ValueError(f"line {line} gives node {row[0]:g} a second position or value")
        stated = self.specifications.get("DIMENSION", str(len(nodes)))
        if stated != str(len(nodes)):
            raise ValueError(f"it lists {len(nodes)} nodes, and its DIMENSION says {stated}")
        return np.array(sorted(nodes.values())).reshape(-1, width)

    def nodes(self) -> np.ndarray:
        """Rows of number, x, y and whatever else the format puts beside them."""
        for section, width in _NODE_WIDTHS.items():
            if section in self.sections:
                return self.table(section, width)
        if "DISPLAY_DATA" in self.sections:
            raise ValueError(
                "its DISPLAY_DATA_SECTION is only for drawing: its distances come from a matrix, "
                "and robots travel on the plane. To use those points all the same, rename the "
                "section NODE_COORD_SECTION"
            )
        raise ValueError(
            "it has no coordinates. Tasks need a NODE_COORD_SECTION (VRPLIB, TSPLIB) or a table of "
            "customers (Solomon, Li and Lim); distances alone do not place them"
        )

    def instance(self, nodes: np.ndarray) -> Instance:
        numbers, points = nodes[:, 0], nodes[:, 1:3].copy()
        if self.specifications.get("EDGE_WEIGHT_TYPE") == "GEO" and len(points):
            points = _project(points)
        lines = self.sections.get("DEPOT", [])
        named = {to_number(word, f"line {line}") for line, words in lines for word in words} - {-1}
        if unknown := named - set(numbers):
            raise ValueError(f"its depot {min(unknown):g} is not among its nodes")
        depots = np.searchsorted(numbers, sorted(named) or numbers[:1])
        parts = self.sections.keys() | self.specifications.keys()
        return Instance(points, depots, tuple(k for k, v in _CONSTRAINTS.items() if v & parts))


def is_instance(path: str | os.PathLike[str]) -> bool:
    """Whether a file is in one of these formats, to judge by its name or its first lines."""
    file = Path(path).expanduser()
    if file.suffix.lower() in (".vrp", ".tsp") or not file.is_file():
        return file.suffix.lower() in (".vrp", ".tsp")
    with open_text(file) as text:
        return bool(re.search(_SIGNS, text.read(4096), re.IGNORECASE | re.MULTILINE))


def read_instance(path: str | os.PathLike[str]) -> Instance:
    """The format is told by the content. GEO coordinates become kilometres east and north."""
    with open_instance(path) as file:
        return file.instance(file.nodes())


@contextlib.contextmanager
def open_instance(path: str | os.PathLike[str]) -> Iterator[InstanceFile]:
    """Every ValueError raised within gains the file's name."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"There is no instance file {file}.")
    try:
        yield _split(read_whole(file))
    except ValueError as error:
        raise ValueError(f"{file}: {str(error).removesuffix('.')}.") from None


def to_number(word: str, where: str) -> float:
    with contextlib.suppress(ValueError):
        if abs(value := float(word)) < 1e15:
            return value
    hint = " (write decimals with a point)" * ("," in word)
    raise ValueError(f"{where} holds {word!r} in place of a finite number{hint}")


def _split(text: str) -> InstanceFile:
    specifications: dict[str, str] = {}
    sections: dict[str, list[Line]] = collections.defaultdict(list)
    unnamed: list[Line] = []
    lines = unnamed
    for number, raw in enumerate(text.upper().split("\n"), 1):
        line = raw.strip(" \t\x1a")
        if line == "EOF":
            break
        if line[:1].isalpha():
            if match := _SECTION.fullmatch(line):
                lines = sections[match[1]]
                continue
            if match := _SPECIFICATION.fullmatch(line):
                specifications[match[1]] = match[2]
                continue
            if names := [k for k, v in _SOLOMON_SECTIONS.items() if re.fullmatch(v, line)]:
                lines = sections[names[0]]
                continue
        if words := line.partition("#")[0].split():
            lines.append((number, words))
    numeric = [line for line in unnamed if line[1][0][0].isdigit()]
    if not sections and [len(words) for _, words in numeric[:2]] == [3, 9]:
        sections["FLEET"], sections["PAIRED"] = numeric[:1], numeric[1:]
    return InstanceFile(specifications, dict(sections))


def _project(points: np.ndarray) -> np.ndarray:
    """Latitude and longitude as degrees.minutes, by the azimuthal equidistant projection."""
    import pyproj  # slow to load, and few files need it

    from coreset_gym.readers.positions import require_flat

    degrees = np.trunc(points)
    lat, lon = (degrees + (points - degrees) * 100 / 60).T
    middle = {"lat_0": lat.mean(), "lon_0": np.angle(np.exp(1j * np.radians(lon)).mean(), deg=True)}
    flat = np.column_stack(pyproj.Proj(proj="aeqd", R=_EARTH_RADIUS, **middle)(lon, lat))
    arc = np.linalg.norm(flat, axis=1).max() / _EARTH_RADIUS
    require_flat(1 / np.sinc(min(arc, 3) / np.pi) - 1)
    return flat
