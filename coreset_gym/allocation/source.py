"""Where an episode's tasks and starts come from. All are drawn at the reset."""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, scratch
from coreset_gym.core.batch import Record
from coreset_gym.core.streams import below, between, uniform

_HOT_SHARE = 0.8  # of the tasks gather at hot spots; the others fall anywhere
_HOT_SPREAD = 0.06  # the standard deviation around a hot spot, over the arena's side


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Source(NamedTuple):
    tasks: np.ndarray  # shared PLACE: the user's first tasks, or none
    starts: np.ndarray  # shared PLACE: one per robot, or none
    sites: np.ndarray  # shared PLACE: on a map, the sites to draw from
    box: Box  # on the open plane, where to draw
    n_given: int  # tasks that are not drawn: those above, or all that a user's generator placed
    n_hot_spots: int
    rate: float  # of Poisson releases; 0 where the release times are given


@inlined
def draw_starts(source: Source, starts: np.ndarray, stream: np.ndarray) -> None:
    for i in range(len(starts)):
        if len(source.starts):
            _copy(source.starts[i], starts[i])
        elif len(source.sites):
            _copy(source.sites[below(stream, len(source.sites))], starts[i])
        else:
            _scatter(source.box, starts[i], stream)


@inlined
def draw_tasks(source: Source, places: np.ndarray, n_first: int, stream: np.ndarray) -> None:
    """Place the tasks. Later ones fall within the box around the `n_first`, or on any site."""
    for i in range(len(source.tasks)):
        _copy(source.tasks[i], places[i])
    drawn = places[source.n_given :]
    if source.n_hot_spots:
        _gather(source, drawn, stream)
    elif len(source.sites):
        _deal(source.sites, drawn, stream)
    else:
        box = source.box
        for i in range(source.n_given, len(places)):
            if i == n_first and i > 1:
                box = _bounds(places[:i])
            _scatter(box, places[i], stream)


@inlined
def draw_delay(rate: float, stream: np.ndarray) -> float:
    """The time until a Poisson process next fires."""
    return -math.log(1 - uniform(stream)) / rate if rate > 0 else np.inf


@inlined
def _copy(original: Record, place: Record) -> None:
    place.x, place.y, place.site = original.x, original.y, original.site


@inlined
def _scatter(box: Box, place: Record, stream: np.ndarray) -> None:
    place.x = between(stream, box.left, box.right)
    place.y = between(stream, box.bottom, box.top)


@inlined
def _bounds(places: np.ndarray) -> Box:
    left, bottom, right, top = np.inf, np.inf, -np.inf, -np.inf
    for i in range(len(places)):
        left, right = min(left, places[i].x), max(right, places[i].x)
        bottom, top = min(bottom, places[i].y), max(top, places[i].y)
    return Box(left, bottom, right, top)


@inlined
def _deal(sites: np.ndarray, places: np.ndarray, stream: np.ndarray) -> None:
    """Draw sites like cards, so that none repeats before all have been used."""
    deck = scratch(len(sites), np.int32)
    for i in range(len(deck)):
        deck[i] = i
    for i in range(len(places)):
        top = i % len(deck)
        pick = top + below(stream, len(deck) - top)
        deck[top], deck[pick] = deck[pick], deck[top]
        _copy(sites[deck[top]], places[i])


@inlined
def _gather(source: Source, places: np.ndarray, stream: np.ndarray) -> None:
    box = source.box
    spots = scratch((source.n_hot_spots, 2), np.float64)  # as shares of the box's sides
    for i in range(len(spots)):
        spots[i, 0], spots[i, 1] = between(stream, 0.1, 0.9), between(stream, 0.1, 0.9)
    for i in range(len(places)):
        u, v = uniform(stream), uniform(stream)
        if uniform(stream) < _HOT_SHARE:
            spot = spots[below(stream, len(spots))]
            radius, angle = _HOT_SPREAD * math.sqrt(-2 * math.log(1 - u)), 2 * math.pi * v
            u, v = spot[0] + radius * math.cos(angle), spot[1] + radius * math.sin(angle)
        place = places[i]
        place.x = box.left + (box.right - box.left) * min(abs(u), 2 - u)  # mirrored at the edges
        place.y = box.bottom + (box.top - box.bottom) * min(abs(v), 2 - v)
        if len(source.sites):
            _copy(source.sites[_nearest(source.sites, place)], place)


@inlined
def _nearest(sites: np.ndarray, place: Record) -> int:
    best, least = 0, np.inf
    for i in range(len(sites)):
        square = (sites[i].x - place.x) ** 2 + (sites[i].y - place.y) ** 2
        if square < least:
            best, least = i, square
    return best
