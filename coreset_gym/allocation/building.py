"""The state of a batch of worlds, built from a problem."""

from typing import Any

import numpy as np

from coreset_gym.allocation import records as fields
from coreset_gym.allocation.demand.tasks import write_tasks
from coreset_gym.allocation.objectives import objective_of
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.records import table
from coreset_gym.allocation.source import Box, Source
from coreset_gym.allocation.state import (
    ARRIVALS,
    EXTERNAL,
    NOTHING,
    SINGLETONS,
    TERMS,
    TIMED,
    Logistics,
    Rules,
    State,
    Viewport,
)
from coreset_gym.clustering.linkage import LINKAGES
from coreset_gym.clustering.methods import KINDS, KMEANS, Method
from coreset_gym.clustering.metrics import MAX_POINTS
from coreset_gym.clustering.metrics import METRICS as DISTANCES
from coreset_gym.core.batch import records, shared
from coreset_gym.core.streams import new_streams
from coreset_gym.core.worlds import new_readings
from coreset_gym.geometry.places import PLACE

MAX_ROWS = 30_000_000  # worlds times their tasks, robots and slots: about 3 GB, or 8 with logistics


def new_state(problem: AllocationProblem, n_worlds: int) -> State:
    n_tasks, n_robots, n_slots = problem.n_tasks, problem.n_robots, problem.n_slots
    if n_worlds * (n_tasks + n_robots + n_slots) > MAX_ROWS:
        raise ValueError(
            f"{n_worlds:,} worlds of {n_tasks:,} tasks and {n_slots:,} slots pass "
            f"the limit of {MAX_ROWS:,} in all. Use fewer worlds."
        )
    is_on, method = problem.has_logistics, _method(problem)
    n_drop_offs = n_tasks * ("drop_off" in problem.columns)
    n_places = n_tasks + n_drop_offs + n_robots * (1 + (problem.config.repair_time is not None))
    n_groups = n_tasks + n_drop_offs * problem.separate_stops

    def either(plain: dict[str, str], further: dict[str, str]) -> dict[str, str]:
        """The further fields come first, or Numba would take the record for a plain one."""
        return further | plain if is_on else plain

    state = State(
        streams=new_streams(n_worlds),
        readings=new_readings(n_worlds, **fields.READINGS),
        clock=records(n_worlds, **either(fields.CLOCK, fields.LOGISTICS_CLOCK)),
        places=np.zeros((n_worlds, n_places), PLACE),
        tasks=table(n_worlds, n_tasks, either(fields.TASK, fields.LOGISTICS_TASK)),
        robots=table(n_worlds, n_robots, either(fields.ROBOT, fields.LOGISTICS_ROBOT)),
        pool=np.zeros((n_worlds, n_tasks + 1), np.int32),
        groups=table(n_worlds, n_groups, either(fields.GROUP, fields.LOGISTICS_GROUP)),
        shown=np.zeros((n_worlds, n_slots), np.int64),
        mask=np.zeros((n_worlds, problem.actions.wait + 1), bool),
        table=problem.travel.table,
        fleet=problem.fleet,
        source=_source(problem),
        method=method,
        rules=_rules(problem),
        viewport=_viewport(problem.travel.corners),
        blocks=problem.blocks,
        logistics=_logistics(problem, n_worlds) if is_on else None,
    )
    state.clock["n_tasks"] = n_tasks
    state.tasks["exit"], state.tasks["listed"] = np.arange(n_tasks), NOTHING
    for name, default in TERMS.items() if is_on else ():
        state.tasks[name] = default
    if problem.demand is None:  # episodes leave these as they are
        write_tasks(state, slice(None), problem.tasks)
    return state


def _viewport(corners: np.ndarray) -> Viewport:
    x, y = corners.mean(axis=0).tolist()
    return Viewport(x, y, float(np.ptp(corners, axis=0).max()) / 2 or 1.0)


def _source(problem: AllocationProblem) -> Source:
    config, places = problem.config, problem.places
    return Source(
        tasks=shared(places.tasks[: len(places.tasks) * (problem.demand is None)], PLACE),
        starts=shared(places.starts, PLACE),
        sites=shared(places.sites, PLACE),
        box=Box(*problem.travel.area.ravel().tolist()),
        n_given=len(places.tasks) if problem.demand is None else problem.n_tasks,
        n_hot_spots=config.n_hot_spots,
        rate=config.arrival_rate * (config.arrivals == "poisson"),
    )


def _arrivals(problem: AllocationProblem) -> int:
    arrivals = problem.config.arrivals
    return (
        TIMED if "release" in problem.columns and arrivals == "none" else ARRIVALS.index(arrivals)
    )


def _method(problem: AllocationProblem) -> Method:
    config = problem.config
    if not isinstance(config.compressor, str):
        kind = EXTERNAL
    else:
        kind = SINGLETONS if config.compressor == "none" else KINDS.index(config.compressor)
    at_once = problem.n_tasks if config.new_tasks == "recluster" else problem.n_first
    straight = config.metric == "euclidean" or (config.metric == "path" and config.map is None)
    all_pairs = config.compressor == "agglomerative" or (kind >= 0 and not straight)
    trickle = _arrivals(problem) == TIMED and config.new_tasks == "greedy"
    if all_pairs and not trickle and at_once > MAX_POINTS:
        raise ValueError(
            f"compressor={config.compressor!r} holds every pair of at most {MAX_POINTS:,} tasks, "
            f"and here there are {at_once:,}. Use 'none', or 'kmeans' with metric='euclidean'."
        )
    n_clusters = config.n_clusters or (config.n_robots if kind == KMEANS else 0)
    linkage, metric = LINKAGES.index(config.linkage), DISTANCES.index(config.metric)
    return Method(kind, linkage, metric, config.threshold_factor, n_clusters)


def _rules(problem: AllocationProblem) -> Rules:
    config, arrivals = problem.config, _arrivals(problem)
    n_kept = config.n_clusters or 0
    if not n_kept and arrivals == TIMED:  # or all would join the first task
        n_kept = config.n_robots if config.compressor == "kmeans" else problem.n_slots
    return Rules(
        speed=float(problem.fleet["speed"].max()),
        return_home=config.return_home,
        whole_cluster=config.commit == "cluster",
        greedy=config.new_tasks == "greedy",
        wake_on_news=config.wake == "news",
        n_kept=min(n_kept, problem.n_tasks),
        arrivals=arrivals,
        n_first=0 if arrivals == TIMED else problem.n_first,
        burst_on_clusters=config.burst_trigger == "clusters",
        failure_rate=config.failure_rate,
        makespan_weight=problem.objective.makespan,
        distance_weight=problem.objective.distance,
        waiting_weight=problem.weights.get("waiting", 0.0),
        reward_scale=problem.reward_scale,
    )


def _logistics(problem: AllocationProblem, n_worlds: int) -> Logistics:
    config, travel = problem.config, problem.travel
    # A robot parks once between two tasks. It reloads once after a task, or a failure with one.
    n_errands = (problem.n_tasks + problem.n_robots) * (config.n_parking > 0)
    n_errands += 2 * problem.n_tasks * (problem.actions.reload != NOTHING)
    prices: Any = objective_of(problem.weights | {"waiting": 0.0}, 1).stops
    return Logistics(
        spots=table(n_worlds, config.n_parking, fields.SPOT),
        errands=table(n_worlds, n_errands, fields.ERRAND),
        prices=prices,
        is_priced=problem.is_priced,
        separate_stops=problem.separate_stops,
        largest_capacity=problem.largest_capacity,
        travel_noise=travel.noise,
        repair_time=config.repair_time or np.inf,
        home_due=problem.home_due,
        beyond=2 * max(travel.diagonal, float(travel.table.max(initial=0))),
        actions=problem.actions,
        blocks=problem.logistics_blocks,
    )
