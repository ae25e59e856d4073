"""The movement files of network simulators, as each node's waypoints up to one common end."""

import collections
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd

from coreset_gym.readers.text import read_whole

NS2_SIGN = re.compile(r"\$node_\(\d+\)\s+set")
_COMMAND = re.compile(
    r"""(?:\$ns_?\s+at\s+(\S+)\s+["{]\s*)?\\?\$node_\((\d+)\)\s+"""
    r"""(?:set\s+([XYZ])_\s+([^\s"};]+)|setdest\s+(\S+)\s+(\S+)\s+([^\s"};]+))"""
)
_INSTANT = 1e-6  # seconds that it takes to put a node elsewhere

Waypoint = tuple[float, float, float]  # t, x, y


def read_bonnmotion(path: Path) -> pd.DataFrame:
    """A line per node, of t x y waypoints, or of t x y z below the line `#3D`."""
    text, nodes = read_whole(path), dict[int, list[Waypoint]]()
    width = 4 if re.match(r"\s*#\s*3D", text) else 3
    for number, line in enumerate(text.splitlines(), 1):
        if words := line.partition("#")[0].split():
            values = _numbers(words, number)
            if len(values) % width or (np.diff(values[::width]) < 0).any():
                raise ValueError(f"line {number} is no list of t x y waypoints in order of time.")
            nodes[len(nodes)] = [(t, x, y) for t, x, y, *_ in np.reshape(values, (-1, width))]
    return _table(nodes)


def read_ns2(path: Path) -> pd.DataFrame:
    """`setdest x y speed` starts from wherever the node is then."""
    starts: dict[int, dict[str, float]] = collections.defaultdict(dict)
    commands = []
    for number, line in enumerate(read_whole(path).splitlines(), 1):
        if not (match := _COMMAND.match(line.strip())):
            if NS2_SIGN.search(line.partition("#")[0]):
                raise ValueError(f"line {number} is no set or setdest command that is understood.")
            continue
        at, node, axis, value, *destination = match.groups()
        time, *values = _numbers([at or "0", *([value] if axis else destination)], number)
        if axis and (at is None or axis not in starts[int(node)]):
            starts[int(node)][axis] = values[0]
        elif axis != "Z":
            commands.append((time, number, int(node), axis, values))
    nodes = {n: [(0.0, p["X"], p["Y"])] for n, p in starts.items() if p.keys() >= {"X", "Y"}}
    for time, number, node, axis, values in sorted(commands):
        if node not in nodes:
            raise ValueError(
                f"line {number} moves node {node}, which has no X_ and Y_ to start at."
            )
        if axis:
            _, x, y = _stop(nodes[node], time - _INSTANT)
            nodes[node].append((time, values[0], y) if axis == "X" else (time, x, values[0]))
        else:
            _, x, y = _stop(nodes[node], time)
            if values[2] > 0:
                arrival = time + math.dist((x, y), values[:2]) / values[2]
                nodes[node].append((arrival, values[0], values[1]))
    return _table(nodes)


def _stop(waypoints: list[Waypoint], time: float) -> Waypoint:
    """End a node's way at a time. A position set just before stays as the place to go on from."""
    if waypoints[-1][0] - time > 2 * _INSTANT and len(waypoints) > 1:
        times, *axes = zip(waypoints[-2], waypoints.pop(), strict=True)
        x, y = (float(np.interp(time, times, axis)) for axis in axes)
        waypoints.append((time, x, y))
    elif waypoints[-1][0] < time:
        waypoints.append((time, *waypoints[-1][1:]))
    return waypoints[-1]


def _numbers(words: list[str], line: int) -> list[float]:
    try:
        return list(map(float, words))
    except ValueError as error:
        raise ValueError(f"line {line}: {error}.") from None


def _table(nodes: dict[int, list[Waypoint]]) -> pd.DataFrame:
    if not nodes:
        raise ValueError("it has no nodes.")
    end = max(waypoints[-1][0] for waypoints in nodes.values())
    rows = [
        (node, *waypoint)
        for node, waypoints in nodes.items()
        for waypoint in (*waypoints, (end, *waypoints[-1][1:]))
    ]
    table = pd.DataFrame(rows, columns=["node", "time (s)", "x (m)", "y (m)"])
    return table.drop_duplicates(["node", "time (s)"], keep="last")
