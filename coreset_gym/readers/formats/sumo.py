"""SUMO's floating car data (FCD) in XML."""

import re
import sys
from array import array
from pathlib import Path
from xml.parsers import expat

import numpy as np
import pandas as pd

from coreset_gym.readers.tables.table import require_few_rows
from coreset_gym.readers.text import open_bytes

_MOVERS = ("vehicle", "person", "container")
_IN_DEGREES = re.compile(r'fcd-output\.geo value="(true|1)"', re.IGNORECASE)


class _Collector:
    def __init__(self) -> None:
        self.time = ""
        self.times: list[str] = []
        self.ids: list[str] = []
        self.positions = array("d")
        self.axes = ("x", "y")

    def element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "timestep":
            self.time = attributes["time"]
            require_few_rows(len(self.ids))
        elif tag in _MOVERS and self.time:
            self.times.append(self.time)
            self.ids.append(sys.intern(f"{tag} {attributes['id']}"))
            self.positions.extend((float(attributes["x"]), float(attributes["y"])))
        elif not self.time:
            self.options(f'<{tag} value="{attributes.get("value")}"')

    def options(self, text: str) -> None:
        """Only SUMO's options, in a comment or under <metadata>, say what x and y are."""
        if _IN_DEGREES.search(text):
            self.axes = ("lon", "lat")
        elif "<fcd-output " in text and self.axes == ("x", "y"):
            self.axes = ("x (m)", "y (m)")


def read_fcd(path: Path) -> pd.DataFrame:
    found, parser = _Collector(), expat.ParserCreate()
    parser.StartElementHandler, parser.CommentHandler = found.element, found.options
    try:
        with open_bytes(path) as file:
            parser.ParseFile(file)
    except expat.ExpatError as error:
        raise ValueError(f"its XML is broken or cut short ({error}).") from None
    except KeyError as error:
        raise ValueError(f"line {parser.CurrentLineNumber} lacks the attribute {error}.") from None
    if not found.ids:
        raise ValueError("it has no vehicle or person in a <timestep>, as SUMO's FCD output has.")
    positions = dict(zip(found.axes, np.reshape(found.positions, (-1, 2)).T, strict=True))
    return pd.DataFrame({"time (s)": found.times, "id": found.ids} | positions)
