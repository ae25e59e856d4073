"""An episode's routes as a VRPLIB solution."""

import numpy as np

from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.state import State
from coreset_gym.allocation.stops import DROP_OFF, PARK, TASK, list_stops


def require_one_depot(problem: AllocationProblem) -> None:
    starts = problem.places.starts
    if len(np.unique(starts[["x", "y"]])) != 1:
        raise ValueError(
            "A VRPLIB solution has one depot, where all robots start. Set robot_starts=depot, or "
            "one position for all, or export a CSV file."
        )


def solution_text(problem: AllocationProblem, world: State) -> str:
    """A route per trip from the depot, which is node 0. The cost is the distance, unrounded."""
    require_one_depot(problem)
    stops = list_stops(world)
    stops = stops[stops["kind"] != PARK]
    at_depot = ~np.isin(stops["kind"], (TASK, DROP_OFF))
    nodes = np.append(_nodes(problem, world), [[0, 0]], axis=0)
    visited = nodes[stops["task"], (stops["kind"] == DROP_OFF).astype(int)]
    trips = [trip[1:] for trip in np.split(visited, np.flatnonzero(at_depot)) if len(trip) > 1]
    lines = [f"Route #{i}: {' '.join(map(str, trip))}" for i, trip in enumerate(trips, 1)]
    return "\n".join([*lines, f"Cost {float(world.readings.total_distance)!r}", ""])


def _nodes(problem: AllocationProblem, world: State) -> np.ndarray:
    """(tasks, 2): the numbers of each task and its drop-off, in the order of the user's file.

    Drop-offs with no row of their own follow all tasks.
    """
    listing, count = problem.listing, world.clock.n_tasks
    if problem.demand is not None or len(listing.points) != count:
        return 1 + np.arange(2 * count).reshape(2, count).T
    rows = listing.names["row"]
    drop_rows = rows + rows.max(initial=0) if listing.drop_rows is None else listing.drop_rows
    known = np.union1d(rows, drop_rows[listing.delivered])
    return 1 + known.searchsorted(np.column_stack([rows, drop_rows]))
