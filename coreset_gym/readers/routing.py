"""A benchmark file with its constraints: loads, time windows, and pickups with their deliveries."""

import os
from typing import NamedTuple

import numpy as np

from coreset_gym.readers.instances import InstanceFile, open_instance, to_number

# What a node's row holds beside its number and position, in the order of Li and Lim's columns.
_UNCONSTRAINED = (0.0, 0.0, np.inf, 0.0, 0.0, 0.0)  # demand, earliest, due, service, two siblings
_SECTIONS = {
    "DEMAND": slice(0, 1),
    "TIME_WINDOW": slice(1, 3),
    "SERVICE_TIME": slice(3, 4),
    "PICKUP_AND_DELIVERY": slice(0, 6),
}
_UNDERSTOOD = {*_SECTIONS, "NODE_COORD", "DISPLAY_DATA", "DEPOT", "CUSTOMER", "PAIRED", "FLEET"}
_ROUTE_LIMITS = {"DISTANCE", "VEHICLES_MAX_DISTANCE", "VEHICLES_MAX_DURATION"}


class RoutingInstance(NamedTuple):
    """Nodes in order of number. A window bounds the start of service, and a depot's the return."""

    points: np.ndarray  # (nodes, 2)
    depots: np.ndarray  # rows of `points`
    n_vehicles: int | None  # if the file says
    capacity: float  # infinite if the file has none
    speed: float
    demand: np.ndarray  # (nodes,) negative at a delivery that has a pickup
    earliest: np.ndarray  # (nodes,)
    due: np.ndarray  # (nodes,) infinite without a window
    service: np.ndarray  # (nodes,)
    delivery: np.ndarray  # (nodes,) for a pickup the row of its delivery, and else -1


def read_routing(path: str | os.PathLike[str]) -> RoutingInstance:
    """Read a VRPLIB, TSPLIB, Solomon or Li and Lim file. A constraint is read, or refused."""
    with open_instance(path) as file:
        nodes = file.nodes()
        unknown = [f"{name}_SECTION" for name in file.sections.keys() - _UNDERSTOOD]
        if unknown := sorted([*unknown, *_ROUTE_LIMITS & file.specifications.keys()]):
            raise ValueError(f"it has {' and '.join(unknown)}, which Routing cannot honour")
        points, depots, _ = file.instance(nodes)
        numbers = nodes[:, 0]
        demand, earliest, due, service, pickup, sibling = _node_values(file, nodes, depots).T.copy()
        n_vehicles, capacity, speed = _fleet(file)
        delivery = np.where(sibling > 0, np.searchsorted(numbers, sibling) % len(numbers), -1)
        faults = {
            "a window that ends before it starts": due < earliest,
            "a negative service time": service < 0,
            "a negative demand, and no pickup": (demand < 0) & (pickup == 0),
            f"a demand above the capacity of {capacity:g}": demand > capacity,
            "a delivery that does not name it as its pickup": (sibling > 0)
            & ((numbers[delivery] != sibling) | (pickup[delivery] != numbers)),
            "a pickup that does not name it as its delivery": (pickup > 0)
            & ~np.isin(numbers, sibling),
        }
        for fault, at in faults.items():
            if at.any():
                raise ValueError(f"node {numbers[at.argmax()]:g} has {fault}")
    return RoutingInstance(
        points, depots, n_vehicles, capacity, speed, demand, earliest, due, service, delivery
    )


def _node_values(file: InstanceFile, nodes: np.ndarray, depots: np.ndarray) -> np.ndarray:
    values = np.tile(_UNCONSTRAINED, (len(nodes), 1))
    values[:, 3] = to_number(file.specifications.get("SERVICE_TIME", "0"), "SERVICE_TIME")
    values[depots, 3] = 0
    values[:, : nodes.shape[1] - 3] = nodes[:, 3:]
    for section, columns in _SECTIONS.items():
        if section in file.sections:
            table = file.table(section, 1 + columns.stop - columns.start)
            if not np.array_equal(table[:, 0], nodes[:, 0]):
                raise ValueError(f"its {section}_SECTION lists other nodes than its coordinates")
            values[:, columns] = table[:, 1:]
    return values


def _fleet(file: InstanceFile) -> tuple[int | None, float, float]:
    names = ("VEHICLES", "CAPACITY", "SPEED")
    _, words = (file.sections.get("FLEET") or [(0, [])])[0]
    stated = file.specifications | dict(zip(names, words, strict=False))
    count, capacity, speed = (to_number(stated.get(name, "0"), name) for name in names)
    return int(count) or None, capacity or np.inf, speed or 1.0
