"""SUMO's floating car data (FCD) in XML."""

import gzip
import re
import sys
from array import array
from pathlib import Path
from xml.parsers import expat

import numpy as np
import pandas as pd

from coreset_gym.readers.delimited import require_few_rows

_MOVERS = ("vehicle", "person", "container")
_IN_DEGREES = re.compile(r'fcd-output\.geo value="(true|1)"', re.IGNORECASE)


class _Collector:
    def __init__(self) -> None:
        self.time = ""
        self.times: list[str] = []
        self.ids: list[str] = []
        self.positions = array("d")
        self.in_degrees = False

    def element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "timestep":
            self.time = attributes["time"]
            require_few_rows(len(self.ids))
        elif tag in _MOVERS and self.time:
            self.times.append(self.time)
            self.ids.append(sys.intern(f"{tag} {attributes['id']}"))
            self.positions.extend((float(attributes["x"]), float(attributes["y"])))

    def comment(self, text: str) -> None:
        """SUMO lists its options in a comment, and says nowhere else what x and y are."""
        self.in_degrees |= bool(_IN_DEGREES.search(text))


def read_fcd(path: Path) -> pd.DataFrame:
    found, parser = _Collector(), expat.ParserCreate()
    parser.StartElementHandler, parser.CommentHandler = found.element, found.comment
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            parser.ParseFile(file)
    except expat.ExpatError as error:
        raise ValueError(f"its XML is broken or cut short ({error}).") from None
    except KeyError as error:
        raise ValueError(f"line {parser.CurrentLineNumber} lacks the attribute {error}.") from None
    if not found.ids:
        raise ValueError("it has no vehicle or person in a <timestep>, as SUMO's FCD output has.")
    names = ("lon", "lat") if found.in_degrees else ("x (m)", "y (m)")
    positions = dict(zip(names, np.reshape(found.positions, (-1, 2)).T, strict=True))
    return pd.DataFrame({"time (s)": found.times, "id": found.ids} | positions)
