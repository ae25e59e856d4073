"""PyVRP (Wouda, Lan and Kool 2024) as a baseline for static routing. It needs the extra `pyvrp`."""

import warnings
from typing import Any

import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from coreset_baselines.allocation.planned import Planned
from coreset_baselines.allocation.routing.backlog import Backlog, Solution, home_of, start_of
from coreset_baselines.allocation.routing.routes import overloaded
from coreset_gym.allocation.state import NOBODY, NOTHING
from coreset_gym.core.extras import needing
from coreset_gym.core.settings import Settings
from coreset_gym.core.streams import below
from coreset_gym.geometry.places import positions

_MAX_ENTRIES = 40_000_000  # of PyVRP's matrices, over all speeds
_STEPS = 100_000  # PyVRP counts in integers. The longest leg is this many


class PyVrp(Planned):
    """PyVRP's iterated local search for the least distance, with due times as hard limits."""

    patches = False

    class Options(Settings):
        iterations: int | None = Field(
            None,
            ge=1,
            description="of PyVRP's search; by default fewer where orders have two stops",
        )

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        if problem.weights.keys() - {"lateness"} != {"distance"}:
            raise ValueError(
                "The baseline 'pyvrp' minimises distance, with or without lateness, and cannot "
                f"plan for the objective {problem.config.objective!r}. Use 'planner'."
            )
        if not _is_static(problem):
            raise ValueError(
                "The baseline 'pyvrp' plans once, so it cannot serve tasks that come later or "
                "robots that fail. Use 'planner'."
            )
        with needing("pyvrp", "The baseline 'pyvrp'"):
            import pyvrp  # noqa: F401

    def solve(self, backlog: Backlog, solution: Solution, n_new: int, stream: np.ndarray) -> int:
        import pyvrp

        if (backlog.stops["carrier"] != NOBODY).any() or backlog.robots["used"].any():
            raise ValueError("The baseline 'pyvrp' plans once, and cannot take over loaded robots.")
        data, fleets = _translate(backlog)
        iterations = self.options.iterations or (3_000 if data.num_shipments else 9_000)
        stop, seed = pyvrp.stop.MaxIterations(iterations), below(stream, 2**31)
        with warnings.catch_warnings(
            action="ignore", category=pyvrp.exceptions.PenaltyBoundWarning
        ):
            best = pyvrp.solve(data, stop, seed, collect_stats=False).best
        solution.robot[:] = NOBODY
        _read(backlog, best, fleets, solution)
        if (solution.robot == NOBODY).any() or len(overloaded(backlog, solution)):
            raise ValueError(
                f"The baseline 'pyvrp' found no routes within the capacities in {iterations:,} "
                "iterations. Give it more, or use 'planner'."
            )
        return 0


def _is_static(problem: Any) -> bool:
    config, releases = problem.config, problem.listing.columns.get("release")
    come_later = "release" in problem.columns if releases is None else (releases > 0).any()
    return config.arrivals == "none" and not config.failure_rate and not come_later


def _split(backlog: Backlog) -> tuple[np.ndarray, np.ndarray]:
    """The tasks that have one stop, and those that have two."""
    single = backlog.stops["drop_off"][: backlog.n_tasks] == NOTHING
    return np.flatnonzero(single), np.flatnonzero(~single)


def _translate(backlog: Backlog) -> tuple[Any, list[list[int]]]:
    """PyVRP's problem, and the robots of each of its vehicle types.

    Times are rounded against the robot, so that what PyVRP finds in time is in time.
    """
    import pyvrp

    kinds: dict[bytes, list[int]] = {}
    for robot, own in enumerate(backlog.robots):
        ends = positions(backlog.places[[start_of(backlog, robot), home_of(backlog, robot)]])
        kinds.setdefault(own.tobytes() + ends.tobytes(), []).append(robot)
    fleets = list(kinds.values())
    # Each type has three depots: its start, its home for reloads, and the end of its route.
    depots = [f(backlog, own[0]) for own in fleets for f in (start_of, home_of, home_of)]
    nodes, paces = np.r_[depots, : backlog.n_stops], np.unique(backlog.robots["pace"])
    lengths = _lengths(backlog, nodes, len(paces))
    per_length = _STEPS / (lengths.max() or 1)
    lengths[:, 2 : len(depots) : 3] *= backlog.closed
    per_time, stops = per_length / paces[0], backlog.stops
    loads, capacities = _whole_loads(backlog)

    def ticks(time: float) -> int:
        return int(np.ceil(time * per_time))

    def window(node: int, prefix: str = "") -> dict[str, Any]:
        opens, due = ticks(stops["earliest"][node]), stops["due"][node] * per_time
        late = {f"{prefix}tw_late": max(int(due), opens)} if stops["penalty"][node] else {}
        return {f"{prefix}tw_early": opens, **late}

    def visit(node: int, prefix: str = "") -> dict[str, Any]:
        where = {"location": len(depots) + node, "service_duration": ticks(stops["service"][node])}
        return {prefix + key: value for key, value in where.items()} | window(node, prefix)

    def vehicles(kind: int, robot: int) -> Any:
        own, hours = backlog.robots[robot], window(home_of(backlog, robot))
        hours |= {key: max(value, ticks(own["ready"])) for key, value in hours.items()}
        return pyvrp.VehicleType(
            num_available=len(fleets[kind]),
            capacity=[capacities[robot]],
            start_depot=3 * kind,
            end_depot=3 * kind + 2,
            reload_depots=[3 * kind + 1] if start_of(backlog, 0) > backlog.n_stops else [],
            profile=int(paces.searchsorted(own["pace"])),
            **hours,
        )

    singles, orders = (each.tolist() for each in _split(backlog))
    data = pyvrp.ProblemData(
        locations=[pyvrp.Location(x, y) for x, y in positions(backlog.places[nodes])],
        clients=[pyvrp.Client(pickup=[loads[task]], **visit(task)) for task in singles],
        depots=[pyvrp.Depot(index) for index in range(len(depots))],
        vehicle_types=[vehicles(kind, own[0]) for kind, own in enumerate(fleets)],
        distance_matrices=[np.rint(lengths * per_length).astype(np.int64)] * len(paces),
        duration_matrices=[np.ceil(lengths * pace * per_time).astype(np.int64) for pace in paces],
        shipments=[
            pyvrp.Shipment(
                amount=[loads[task]],
                **visit(task, "pickup_"),
                **visit(int(stops["drop_off"][task]), "delivery_"),
            )
            for task in orders
        ],
    )
    return data, fleets


def _lengths(backlog: Backlog, nodes: np.ndarray, n_speeds: int) -> np.ndarray:
    if n_speeds * len(nodes) ** 2 > _MAX_ENTRIES:
        raise ValueError(
            f"The baseline 'pyvrp' holds every pair of stops for each speed, at most "
            f"{_MAX_ENTRIES:,} in all, and here there are {len(nodes):,} stops. Use 'planner'."
        )
    places = backlog.places[nodes]
    if len(backlog.table):
        return backlog.table[np.ix_(places["site"], places["site"])]
    return cdist(positions(places), positions(places))


def _whole_loads(backlog: Backlog) -> tuple[list[int], list[int]]:
    """Loads and capacities as integers, on the scale of the lengths."""
    loads, capacities = backlog.stops["load"][: backlog.n_tasks], backlog.robots["capacity"]
    if not backlog.pooled:
        if backlog.n_stops > backlog.n_tasks:
            raise ValueError("The baseline 'pyvrp' needs a capacity for tasks with drop-offs.")
        return [0] * len(loads), [0] * len(capacities)
    capacities = np.minimum(capacities, loads.sum())
    scale = 10 ** np.ceil(np.log10(_STEPS / 10 / (capacities.max() or 1)))
    scale = max(scale, 1.0)  # so that whole loads stay exact
    loads, capacities = np.ceil(loads * scale - 1e-9), np.floor(capacities * scale + 1e-9)
    return loads.astype(int).tolist(), capacities.astype(int).tolist()


def _read(backlog: Backlog, best: Any, fleets: list[list[int]], solution: Solution) -> None:
    singles, orders = _split(backlog)
    nodes = {"CLIENT": singles, "PICKUP": orders, "DELIVERY": backlog.stops["drop_off"][orders]}
    unused = [iter(robots) for robots in fleets]
    for route in best.routes():
        robot, reloads = next(unused[route.vehicle_type()]), False
        for rank, activity in enumerate(list(route)[1:]):
            if not activity.is_depot():
                node = nodes[activity.type.name][activity.idx]
                solution.robot[node], solution.rank[node] = robot, rank
                solution.reload[node] = reloads
            reloads = activity.is_depot()
