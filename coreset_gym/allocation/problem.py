"""What an allocation scenario asks: a fleet, tasks, the space between them, and an objective."""

import numpy as np
from gymnasium.spaces import Discrete

from coreset_gym.allocation.config import MAX_TASKS, Allocation
from coreset_gym.allocation.demand.days import LoggedDays, calendar_days, resampled
from coreset_gym.allocation.demand.generated import Generated
from coreset_gym.allocation.demand.listing import NO_POINTS, Listing
from coreset_gym.allocation.demand.tasks import Demand, TaskSet
from coreset_gym.allocation.layout import Shown, lay_out
from coreset_gym.allocation.objectives import objective_of
from coreset_gym.allocation.records import DEADLINE_METRICS, DELIVERY_METRICS, METRICS
from coreset_gym.allocation.state import FLEET, NOTHING, TERMS, Actions, fits
from coreset_gym.allocation.travel import Places, load_floor, survey
from coreset_gym.core.batch import shared
from coreset_gym.core.problem import Problem
from coreset_gym.maps.grid import GridMap

PLAIN_OBJECTIVES = {"makespan", "distance", "waiting"}  # they need no logistics
_FEW_SLOTS = 2_000
_DEADLINES = {"due", "drop_due"}
_WINDOWS = {"earliest", "drop_earliest", *_DEADLINES}


class AllocationProblem(Problem):
    """The scenario's own tasks, or a real team's `listing` and the times when it is free."""

    family = Allocation.family
    takes_turns = True

    config: Allocation
    fleet: np.ndarray  # (robots,) FLEET
    listing: Listing  # the user's tasks as they were read; empty where all are drawn
    tasks: TaskSet  # those, in their places
    demand: Demand | None  # what gives each episode its tasks, if the kernel does not
    n_tasks: int  # the most that an episode has
    n_first: int  # those that are there from the start, or in the whole timed stream
    n_days: int | None  # how many sets of tasks episodes can have; None if each seed draws one
    n_logged_days: int  # the calendar days in the log
    columns: frozenset[str]  # what the tasks have beside their positions

    def __init__(
        self,
        config: Allocation,
        listing: Listing | None = None,
        grid: GridMap | None = None,
        free_at: np.ndarray | float = 0.0,
    ) -> None:
        grid = grid or load_floor(config)
        if listing is None:
            config, listing = config.read_tasks(grid)
        self.config, self.n_robots = config, config.n_robots
        self.listing = Listing(NO_POINTS) if listing is None else listing
        self.return_home, self.home_due = config.return_home, self.listing.home_window[1]
        self.separate_stops = config.capacity is not None
        self.fleet = _fleet(config, np.maximum(free_at, self.listing.home_window[0]))
        self.largest_capacity = float(self.fleet["capacity"].max())
        self._pose_tasks(grid, is_listed=listing is not None)
        if "load" not in self.columns and not fits(TERMS["load"], self.largest_capacity):
            raise ValueError("A task with no stated load weighs 1, which is above every capacity.")
        self.weights = config.weights_for(self.n_tasks)
        self.objective = objective_of(self.weights, self.n_tasks)
        self.reward_scale = self.travel.diagonal * _cost_per_length(config, self.fleet)
        self._pose_choices()

    def _pose_tasks(self, grid: GridMap | None, is_listed: bool) -> None:
        config, listing = self.config, self.listing
        _check_listing(config, listing, self.largest_capacity)
        self.n_first = self.n_tasks = len(listing.points) if is_listed else config.n_tasks
        if config.arrivals in ("frequent", "infrequent"):
            self.n_tasks += self.n_first if config.n_new_tasks is None else config.n_new_tasks
        draws_tasks = self.n_tasks > len(listing.points)
        self.travel, self.places = survey(config, grid, listing, draws_tasks)
        self.tasks = _task_set(listing, self.places)
        self.columns = frozenset([*listing.columns, *["drop_off"] * bool(len(listing.delivered))])
        self.demand, self.n_logged_days = None, 1
        self.n_days = None if draws_tasks or config.arrivals == "poisson" else 1
        if listing.clock is not None and len(listing.points):
            self._pose_days(calendar_days(listing.columns["release"], listing.clock))
        elif config.generates and not is_listed:
            self.columns = frozenset(config.drawn_columns)
            self.demand = Generated(config, self.n_tasks, self.places.sites, self.largest_capacity)

    def _pose_days(self, days: list[np.ndarray]) -> None:
        kind, scale = self.config.days()
        self.n_logged_days = len(days)
        if (kind, scale) == ("replay", 1):
            return
        days = days if kind == "days" else [np.concatenate(days)]
        is_drawn = kind == "resampled"
        demand = resampled(self.tasks, scale) if is_drawn else LoggedDays(self.tasks, days, scale)
        if demand.most_tasks > MAX_TASKS:
            raise ValueError(
                f"With demand={kind!r} and demand_scale={scale:g} a day may have "
                f"{demand.most_tasks:,} tasks, and the limit is {MAX_TASKS:,}."
            )
        self.demand, self.n_days = demand, None if is_drawn or scale % 1 else len(days)
        self.n_first = self.n_tasks = demand.most_tasks

    def _pose_choices(self) -> None:
        config = self.config
        self.n_slots = max(self.n_tasks, 1) if config.n_slots == "all" else config.n_slots
        all_carried = "drop_off" in self.columns and self.tasks.is_carried.all()
        reloads, after = self.separate_stops and not all_carried, self.n_slots + config.n_parking
        self.actions = Actions(self.n_slots, after if reloads else NOTHING, after + reloads)
        self.action_space = Discrete(self.actions.wait + 1)
        self.robot_action_space = Discrete(self.actions.wait + 1)
        plans_orders = self.separate_stops or self.is_priced
        are_few = self.n_slots <= _FEW_SLOTS or not config.slots_are_tasks
        shown = Shown(
            slots=are_few if config.show_slots == "few" else bool(config.show_slots),
            speeds=bool(np.ptp(self.fleet["speed"])),
            loads=self.separate_stops,
            windows=plans_orders and bool(self.columns & _WINDOWS),
            exits=plans_orders and "drop_off" in self.columns,
            depot=bool(reloads),
            n_parking=config.n_parking,
        )
        counts = self.n_robots, self.n_slots, self.actions.wait + 1
        self.layout, self.blocks, self.logistics_blocks = lay_out(*counts, shown)
        self.view_layout = self.layout

    @property
    def is_priced(self) -> bool:
        """Whether the objective prices stops by more than their wait."""
        return not self.weights.keys() <= PLAIN_OBJECTIVES

    @property
    def has_logistics(self) -> bool:
        config, speeds = self.config, self.fleet["speed"]
        has_terms = self.columns & {"drop_service", *_WINDOWS} or self.home_due < np.inf
        settings = config.capacity, config.n_parking, config.travel_noise, config.repair_time
        return bool(has_terms or self.is_priced or np.ptp(speeds) or any(settings))

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of those that apply."""
        delivers = "drop_off" in self.columns or "delivery" in self.weights
        is_due = bool(self.columns & _DEADLINES) or "lateness" in self.weights
        return METRICS + DELIVERY_METRICS * delivers + DEADLINE_METRICS * is_due

    @property
    def n_distinct(self) -> int | None:
        """As `n_days`, for whole episodes: starts, failures and noise count too."""
        config = self.config
        is_random = config.robot_starts == "random" or config.failure_rate or config.travel_noise
        return None if is_random else self.n_days

    def coordinates(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Rows of positions as named columns, in the coordinates of the user's input."""
        from coreset_gym.readers.positions import own_coordinates

        return own_coordinates(points, self.listing.projection)


def _fleet(config: Allocation, free_at: np.ndarray) -> np.ndarray:
    fleet = np.zeros(config.n_robots, FLEET)
    fleet["speed"], fleet["free_at"] = config.max_speed, free_at
    fleet["capacity"] = np.inf if config.capacity is None else config.capacity
    return shared(fleet, FLEET)


def _cost_per_length(config: Allocation, fleet: np.ndarray) -> float:
    per_time = sum(weight for name, weight in config.weights.items() if name != "distance")
    return config.weights.get("distance", 0.0) + per_time / float(fleet["speed"].max())


def _check_listing(config: Allocation, listing: Listing, capacity: float) -> None:
    name = config.instance if isinstance(config.instance, str) else "The instance"
    n_tasks = len(listing.points)
    if n_tasks > MAX_TASKS:
        raise ValueError(f"{name} has {n_tasks:,} tasks, and the limit is {MAX_TASKS:,}.")
    counts = type(config).model_fields["n_tasks"].default, n_tasks, n_tasks + len(listing.depots)
    if config.instance is not None and config.n_tasks not in counts:
        raise ValueError(f"{name} has {n_tasks} tasks, so n_tasks={config.n_tasks} cannot hold.")
    loads = listing.columns.get("load", np.empty(0))
    if len(heavy := np.flatnonzero(~np.asarray(fits(loads, capacity)))):  # type: ignore[arg-type]
        first = heavy[listing.names["row"][heavy].argmin()]
        others = f" So are {len(heavy) - 1:,} more." * (len(heavy) > 1)
        raise ValueError(
            f"{name} has a load of {loads[first]:g} in {listing.name(first)}, which is heavier "
            f"than every robot: the largest capacity is {capacity:g}.{others}"
        )


def _task_set(listing: Listing, places: Places) -> TaskSet:
    drop_offs, is_carried = places.tasks.copy(), np.zeros(len(places.tasks), bool)
    drop_offs[listing.delivered], is_carried[listing.delivered] = places.drop_offs, True
    columns = {**listing.columns, "listed": np.arange(len(places.tasks))}
    return TaskSet(places.tasks, drop_offs, is_carried, columns, listing.epoch)
