"""The open tasks as slots: each cluster summed up from where the viewer will be free."""

import math
from typing import Any

import numpy as np

from coreset_gym.allocation.state import NOTHING, SINGLETONS, State
from coreset_gym.allocation.views.orders import (
    add_drop_offs,
    add_order,
    clear_orders,
    describe_slot,
    entry_of,
    handicap,
)
from coreset_gym.allocation.views.scales import as_length, as_share, as_time, lead, write_point
from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record
from coreset_gym.geometry.places import distance


@inlined
def write_slots(world: State, viewer: int, view: np.ndarray, shown: np.ndarray) -> None:
    """Slot i is cluster i if all labels fit. Otherwise the nearest clusters show, nearest first."""
    groups, here = world.groups, world.places[world.robots[viewer].goal]
    for slot in range(len(shown)):
        shown[slot] = NOTHING
    if world.clock.unclustered:
        return
    n_clusters = _summarise(world, viewer, here)
    n_groups = add_drop_offs(world, world.logistics, viewer, here, n_clusters)
    has_labels = world.method.kind == SINGLETONS or n_groups == n_clusters
    by_label = has_labels and world.clock.n_labels <= len(shown)
    slots = rows(view, world.blocks.slots)
    for i in range(n_groups if by_label else _rank_nearest(groups[:n_groups], shown)):
        group = groups[i if by_label else shown[i]]
        if group.n_tasks:
            slot = world.places[group.entry].cluster if by_label else i
            shown[slot] = group.entry
            _write_slot(world, viewer, here, group, slots[np.uint64(slot)])
            describe_slot(world, world.logistics, viewer, group, slot, view, shown)


@inlined
def _summarise(world: State, viewer: int, here: Record) -> int:
    """Fill `groups`: one per label or, with no compressor, one per open task. Counts them."""
    clock, groups, logistics = world.clock, world.groups, world.logistics
    singletons = world.method.kind == SINGLETONS
    for label in range(0 if singletons else clock.n_labels):
        group = groups[label]
        group.dx = group.dy = group.squares = 0.0
        group.oldest, group.way, group.n_tasks = np.inf, np.inf, 0
        clear_orders(logistics, group)
    for i in range(clock.n_open):
        task: Any = np.uint32(world.pool[i])
        place, release = world.places[task], world.tasks[task].release
        dx, dy = place.x - here.x, place.y - here.y
        way = distance(world.table, here, place) + handicap(world, logistics, viewer, task)
        if singletons:
            group = groups[i]
            group.dx, group.dy, group.oldest = dx, dy, release
            group.way, group.entry, group.n_tasks = way, task, 1
            clear_orders(logistics, group)
        else:
            group = groups[np.uint32(place.cluster)]
            group.dx, group.dy = group.dx + dx, group.dy + dy
            group.squares += dx * dx + dy * dy
            group.entry += (task - group.entry) * (way < group.way)  # a branch would mispredict
            group.way, group.oldest = min(way, group.way), min(release, group.oldest)
            group.n_tasks += 1
        add_order(logistics, group, world.tasks[task])
    return clock.n_open if singletons else clock.n_labels


@inlined
def _rank_nearest(groups: np.ndarray, ranking: np.ndarray) -> int:
    """List as many of the nearest groups as fit, nearest first. Counts them."""
    count = 0
    for i in range(len(groups)):
        way = groups[i].way
        if groups[i].n_tasks and (count < len(ranking) or way < groups[ranking[-1]].way):
            count = min(count + 1, len(ranking))
            rank = count - 1
            while rank > 0 and way < groups[ranking[rank - 1]].way:
                ranking[rank] = ranking[rank - 1]
                rank -= 1
            ranking[rank] = i
    return count


@inlined
def _write_slot(world: State, viewer: int, here: Record, group: Record, slot: Record) -> None:
    clock, dx, dy = world.clock, group.dx, group.dy
    place, way = entry_of(world, world.logistics, here, group)
    entry = world.places[np.uint32(place)]
    if world.method.kind != SINGLETONS:
        each = 1 / group.n_tasks
        dx, dy = dx * each, dy * each
        slot.spread = as_share(world, math.sqrt(max(group.squares * each - dx * dx - dy * dy, 0.0)))
    write_point(world, here.x + dx, here.y + dy, slot.position)
    write_point(world, entry.x, entry.y, slot.entry)
    slot.distance, slot.lead = as_length(world, way), lead(world, viewer, entry, way)
    slot.count, slot.share = group.n_tasks, group.n_tasks / max(clock.n_open, 1)
    slot.wait = as_time(world, clock.now - group.oldest)
