"""A batch of coverage worlds as plain arrays. Lengths are in the worlds' `Frame`."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.core.batch import Record
from coreset_gym.coresets.state import Clients, Coreset
from coreset_gym.geometry.projection import Limits


class Team(NamedTuple):
    home: np.ndarray  # shared, (nodes, axes): a feasible placement, from which starts are drawn
    start_spread: float  # half the side of the box of starts, as a share of the arena; 0 for home
    nodes: np.ndarray  # (nodes, axes): the robots, then the fixed points
    velocity: np.ndarray  # (robots, axes), the last move
    parent: np.ndarray  # (links,) int: the spanning tree, where a limit or the objective needs it


class Scoring(NamedTuple):
    connected: bool
    service_range: float  # negative if unset
    horizon: int
    scale: float  # the user's length of one unit
    diagonal: float  # of the arena, in the user's units


class World(NamedTuple):
    streams: np.ndarray
    readings: Record  # in the user's units
    scoring: Scoring
    limits: Limits
    team: Team
    clients: Clients
    motion: Any
    coreset: Coreset
    compressor: Any
