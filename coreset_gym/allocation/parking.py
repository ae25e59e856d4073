"""The parking spots: a weighted coreset of where tasks have lately appeared."""

import numpy as np

from coreset_gym.allocation.state import NOTHING, Logistics, State
from coreset_gym.compiler.jit import inlined, scratch, stage
from coreset_gym.geometry.places import distance

MIN_RECENT, RECENT_PER_SPOT = 32, 4
_RENEWALS = 4  # the spots are chosen this often while the recent tasks are replaced once


@inlined
def renew_spots(world: State, logistics: Logistics | None) -> None:
    if logistics is None:
        return
    clock, spots = world.clock, logistics.spots
    if len(spots) and clock.n_released >= clock.next_spots:
        n_recent = min(clock.n_released, max(MIN_RECENT, RECENT_PER_SPOT * len(spots)))
        first = clock.n_released - n_recent
        choose_spots(world.places[first : clock.n_released], first, world.table, spots)
        clock.next_spots = clock.n_released + n_recent // _RENEWALS


@stage
def choose_spots(recent: np.ndarray, first: int, table: np.ndarray, spots: np.ndarray) -> None:
    """Greedy k-median: each spot is the recent place that most lowers the distance to a spot."""
    n = len(recent)
    ways, nearest = scratch((n, n), np.float32), scratch(n, np.float32)
    gains, owners = scratch(n, np.float32), scratch(n, np.int32)
    longest = np.float32(0)
    for i in range(n):
        for j in range(i + 1):
            ways[i, j] = ways[j, i] = distance(table, recent[i], recent[j])
            longest = max(longest, ways[i, j])
    for i in range(n):
        nearest[i], owners[i] = longest, 0
    for spot in range(len(spots)):
        best = _most_gainful(ways, nearest, gains)
        spots[spot].place = first + best if spot == 0 or gains[best] > 0 else NOTHING
        spots[spot].share = 0.0
        for i in range(n):
            owners[i] = spot if ways[best, i] < nearest[i] else owners[i]
            nearest[i] = min(ways[best, i], nearest[i])
    for owner in owners:
        spots[owner].share += 1 / n


@inlined
def _most_gainful(ways: np.ndarray, nearest: np.ndarray, gains: np.ndarray) -> int:
    for j in range(len(gains)):
        gains[j] = 0
    for i in range(len(gains)):
        own, way = ways[i], nearest[i]
        for j in range(len(gains)):
            gains[j] += max(way - own[j], np.float32(0))
    best = 0
    for j in range(len(gains)):
        best = j if gains[j] > gains[best] else best
    return best
