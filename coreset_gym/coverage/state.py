"""A batch of coverage worlds as plain arrays. Lengths are in the problem's frame."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.core.batch import Record
from coreset_gym.coresets.state import Clients, Coreset
from coreset_gym.coverage.layout import Blocks
from coreset_gym.geometry.reach import Limits


class Starts(NamedTuple):
    home: np.ndarray  # shared, (nodes, axes): a feasible placement, to fall back on
    spread: float  # half the side of the box of starts, as a share of the arena; 0 for home
    leaps: bool | None  # None where a straight move from home leads to every start


class Drive(NamedTuple):
    paced: bool  # a request is first held to the robot's speed and acceleration
    max_acceleration: float


class Team(NamedTuple):
    nodes: np.ndarray  # (nodes, axes): the robots, then the fixed points
    velocity: np.ndarray  # (robots, axes), the last move


class Scoring(NamedTuple):
    service_range: float | None
    horizon: int
    scale: float  # the user's length of one unit
    reward_scale: float
    room: int | None  # for `geometry.nearest`


class World(NamedTuple):
    streams: np.ndarray
    readings: Record  # in the user's units
    blocks: Blocks
    limits: Limits
    starts: Starts
    drive: Drive
    team: Team
    clients: Clients
    motion: Any
    coreset: Coreset
    compressor: Any
    objective: Any
    scoring: Scoring
    radio: Any  # None without `comm_range`: see `views.radio`
