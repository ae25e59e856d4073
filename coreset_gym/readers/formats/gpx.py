"""GPX, through gpxpy: each track is a client. A file without tracks gives its waypoints."""

from pathlib import Path
from typing import Any

import gpxpy
import gpxpy.gpx
import pandas as pd

from coreset_gym.readers.text import read_whole


def read_gpx(path: Path) -> pd.DataFrame:
    try:
        gpx: Any = gpxpy.parse(read_whole(path))
    except gpxpy.gpx.GPXException as error:
        raise ValueError(f"its GPX is broken or cut short ({error}).") from None
    tracked = [(number, point) for point, number, _, _ in gpx.walk()]
    marked = [*gpx.waypoints, *(point for route in gpx.routes for point in route.points)]
    points = tracked or [(point.name, point) for point in marked]
    if not points:
        raise ValueError("it has no track and no waypoint.")
    rows = [(name, point.time, point.longitude, point.latitude) for name, point in points]
    table = pd.DataFrame(rows, columns=["track" if tracked else "name", "time", "lon", "lat"])
    table["time"] = pd.to_datetime(table["time"], utc=True)
    return table.dropna(axis=1, how="all")
