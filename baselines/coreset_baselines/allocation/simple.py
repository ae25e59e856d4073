"""The two simplest allocators."""

from typing import Any, ClassVar

import numpy as np

from coreset_baselines.allocation.reactive import SET, Reactive
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.layout import Views
from coreset_gym.core.streams import POLICY, begin_episode, below


class Random(Reactive):
    """Any legal action, waiting included, with equal chance."""

    def start(self, worlds: np.ndarray) -> None:
        for index in worlds:
            begin_episode(self.streams[index])

    def choose(self, seen: Views, legal: np.ndarray, worlds: np.ndarray) -> np.ndarray:
        actions = np.empty(len(worlds), np.int64)
        _draw_legal(legal, self.streams, worlds, actions)
        return actions


class Nearest(Reactive):
    """A free robot takes the nearest stop, unless a free team-mate is nearer and will take it."""

    needs: ClassVar[dict[str, Any]] = {"commit": "task"}

    def choose(self, seen: Views, legal: np.ndarray, worlds: np.ndarray) -> np.ndarray:
        actions, rivals = self.without_a_slot(legal), seen.robot_free > SET
        if "robot_room" in seen:
            rivals &= (seen.robot_load <= 0) & (seen.robot_room >= seen.robot_room[:, :1])
        all_free = (rivals == (seen.robot_working > SET)).all(axis=1)
        slots = seen.slot_entry, seen.slot_distance, seen.slot_lead, seen.slot_count
        _take_nearest(seen.robot_position, rivals, all_free, *slots, legal, actions)
        return actions


@kernel
def _take_nearest(
    robots: np.ndarray,
    rivals: np.ndarray,
    all_free: np.ndarray,
    entries: np.ndarray,
    ways: np.ndarray,
    leads: np.ndarray,
    counts: np.ndarray,
    legal: np.ndarray,
    actions: np.ndarray,
) -> None:
    """A slot's lead knows of walls and speeds, but is also lost to robots that are still busy."""
    wanted = scratch(robots.shape[1], np.int64)
    for i in range(len(actions)):
        n_wanted = 0
        for rival in range(1, robots.shape[1] if legal[i, -1] else 0):
            slot = _nearest_slot(robots[i, rival], entries[i], legal[i]) if rivals[i, rival] else -1
            if slot >= 0 and leads[i, slot] < 0:
                entry = entries[i, slot]
                if all_free[i] or _square(robots[i, rival], entry) < _square(robots[i, 0], entry):
                    wanted[n_wanted], n_wanted = slot, n_wanted + 1
        least = np.inf
        for slot in range(ways.shape[1]):
            if legal[i, slot] and ways[i, slot] < least:
                n_claims = 0
                for each in wanted[:n_wanted]:
                    n_claims += each == slot
                if n_claims < max(counts[i, slot] - SET, SET):
                    actions[i], least = slot, ways[i, slot]


@inlined
def _nearest_slot(position: np.ndarray, entries: np.ndarray, legal: np.ndarray) -> int:
    best, least = -1, np.inf
    for slot in range(len(entries)):
        if legal[slot] and _square(position, entries[slot]) < least:
            best, least = slot, _square(position, entries[slot])
    return best


@inlined
def _square(a: np.ndarray, b: np.ndarray) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2


@kernel
def _draw_legal(
    masks: np.ndarray, streams: np.ndarray, worlds: np.ndarray, actions: np.ndarray
) -> None:
    for i in range(len(masks)):
        n_legal = 0
        for flag in masks[i]:
            n_legal += flag
        left, actions[i] = below(streams[worlds[i], POLICY], n_legal), 0
        for action in range(masks.shape[1] - 1):
            left -= masks[i, action]
            actions[i] += left >= 0
