"""Where an idle robot should wait for the next task."""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.state import NOTHING
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.geometry.places import distance

N_RECENT = 32  # the tasks that stand for those to come


class Outlook(NamedTuple):
    table: np.ndarray  # path lengths on a map
    places: np.ndarray  # PLACE, of the spots and the robots
    recent: np.ndarray  # PLACE, of the last few tasks
    interval: float  # the mean time between their releases


@kernel
def best_spot(
    outlook: Outlook, spots: np.ndarray, fleet: np.ndarray, team: np.ndarray, robot: int
) -> int:
    """The spot that most lowers the time from recent tasks to the nearest idle robot, or NOTHING.

    `team` holds the place where each robot is or will be idle, or NOTHING if it has further work.
    """
    table, places, recent, interval = outlook
    others, speed = scratch(len(recent), np.float64), fleet[robot].speed
    for i in range(len(recent)):
        others[i] = np.inf
        for other, place in enumerate(team):
            if place != NOTHING and other != robot:
                time = distance(table, places[place], recent[i]) / fleet[other].speed
                others[i] = min(others[i], time)
    best, least = NOTHING, np.inf
    for spot in range(NOTHING, len(spots)):
        place = team[robot] if spot == NOTHING else spots[spot].place
        if place != NOTHING:
            there, total = places[place], 0.0
            delay = _time_left(distance(table, places[team[robot]], there) / speed, interval)
            for i in range(len(recent)):
                total += min(others[i], delay + distance(table, there, recent[i]) / speed)
            if total < least:
                best, least = spot, total
    return best


@inlined
def _time_left(trip: float, interval: float) -> float:
    """What is left of a trip, on average, when the next task comes. A robot cannot turn back."""
    return trip + interval * math.expm1(-trip / interval) if interval > 0 else trip
