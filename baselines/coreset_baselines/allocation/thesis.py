"""The thesis's allocators: each free robot claims a cluster, and an arbiter settles contests."""

from typing import Any, ClassVar

import numpy as np

from coreset_baselines.allocation.reactive import SET, Reactive
from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.core.layout import Views

_ITS_OWN_WAY = {"commit": "cluster", "metric": "euclidean"}


class SelfAssignment(Reactive):
    """The thesis's controller on any compressor: take the nearest centre, unless outbid."""

    needs: ClassVar[dict[str, Any]] = {"commit": "cluster"}

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self._messages = np.zeros(n_worlds, np.int64)

    def start(self, worlds: np.ndarray) -> None:
        self._messages[worlds] = 0

    def choose(self, seen: Views, legal: np.ndarray, worlds: np.ndarray) -> np.ndarray:
        free, n_slots = seen.robot_free > SET, self.problem.n_slots
        if "robot_room" in seen:  # slots hold the viewer's own drop-offs, so nobody contests them
            free[:, 1:] = False
        slots = self.assign(seen, free, legal[:, :n_slots])
        # A claim and a verdict for each robot that asks, and a report when it finishes a cluster.
        asks = free[:, 0] & (seen.backlog > 0)
        np.add.at(self._messages, worlds, 2 * asks + (slots < n_slots))
        return np.where(slots < n_slots, slots, self.without_a_slot(legal))

    def assign(self, seen: Views, free: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """Each viewer's slot, or the number of slots if it gets none."""
        actions = np.empty(len(legal), np.int64)
        _arbitrate(seen.robot_position, free, seen.slot_position, legal, actions)
        return actions

    def counters(self) -> dict[str, np.ndarray]:
        return {"messages": self._messages.copy()}


class Agglomerative(SelfAssignment):
    """The thesis's method: self-assignment to clusters of average linkage, cut at a threshold."""

    needs: ClassVar[dict[str, Any]] = {"compressor": "agglomerative"} | _ITS_OWN_WAY


class KMeans(SelfAssignment):
    """Self-assignment to as many k-means clusters as there are robots."""

    needs: ClassVar[dict[str, Any]] = {"compressor": "kmeans"} | _ITS_OWN_WAY


class KMeansThreshold(SelfAssignment):
    """Self-assignment to the fewest k-means clusters that keep within the threshold."""

    needs: ClassVar[dict[str, Any]] = {"compressor": "kmeans_threshold"} | _ITS_OWN_WAY


class Hungarian(SelfAssignment):
    """The arbiter matches free robots to clusters so that their ways add up to the least."""

    needs: ClassVar[dict[str, Any]] = _ITS_OWN_WAY

    def assign(self, seen: Views, free: np.ndarray, legal: np.ndarray) -> np.ndarray:
        from scipy.optimize import linear_sum_assignment

        actions = super().assign(
            seen, free, legal
        )  # which is the optimum for a robot that is free alone
        contested = (free.sum(axis=1) > 1) & legal.any(axis=1)
        for i in np.flatnonzero(contested):
            robots = seen.robot_position[i, free[i]].astype(float)
            slots = np.flatnonzero(legal[i])
            ways = np.linalg.norm(robots[:, None] - seen.slot_position[i, slots], axis=2)
            matched, columns = linear_sum_assignment(ways)
            actions[i] = slots[columns[0]] if matched[0] == 0 else legal.shape[1]
        return actions


@kernel
def _arbitrate(
    robots: np.ndarray, free: np.ndarray, slots: np.ndarray, masks: np.ndarray, actions: np.ndarray
) -> None:
    """Claims and verdicts end as if the cheapest pair of robot and cluster were settled first."""
    wait = slots.shape[1]
    asking, on_offer = scratch(robots.shape[1], np.int32), scratch(wait, np.int32)
    for i in range(len(actions)):
        n_asking, n_on_offer = _list_set(free[i], asking), _list_set(masks[i], on_offer)
        actions[i] = wait
        while n_on_offer:
            a, b = _cheapest_pair(robots[i], asking[:n_asking], slots[i], on_offer[:n_on_offer])
            if a == 0:
                actions[i] = on_offer[b]
                break
            n_asking, n_on_offer = n_asking - 1, n_on_offer - 1
            asking[a], on_offer[b] = asking[n_asking], on_offer[n_on_offer]


@kernel
def _list_set(flags: np.ndarray, indices: np.ndarray) -> int:
    count = 0
    for index in range(len(flags)):
        indices[count] = index
        count += flags[index]
    return count


@kernel
def _cheapest_pair(
    robots: np.ndarray, asking: np.ndarray, slots: np.ndarray, on_offer: np.ndarray
) -> tuple[int, int]:
    best, least = (0, 0), np.inf
    for a, robot in enumerate(asking):
        for b, slot in enumerate(on_offer):
            dx, dy = robots[robot, 0] - slots[slot, 0], robots[robot, 1] - slots[slot, 1]
            if dx * dx + dy * dy < least:
                best, least = (a, b), dx * dx + dy * dy
    return best
