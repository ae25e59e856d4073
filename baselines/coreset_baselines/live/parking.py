"""Parking for a real fleet, by the tasks of the last few calls."""

import numpy as np
import pandas as pd

from coreset_baselines.allocation.parking import N_RECENT, Outlook, best_spot
from coreset_baselines.live.tables import plain_tasks, seconds_since_epoch
from coreset_gym.allocation.parking import choose_spots
from coreset_gym.allocation.present import present_problem
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.records import SPOT, table
from coreset_gym.allocation.state import NOTHING
from coreset_gym.geometry.places import distance, positions
from coreset_gym.readers.positions import Projection


class Parking:
    """Remembers where tasks have lately appeared, and sends idle robots near there."""

    def __init__(self) -> None:
        self._recent = np.empty((0, 3))  # the release, and the user's coordinates
        self._projection: Projection | None = None

    def add_stops(self, problem: AllocationProblem, stops: pd.DataFrame) -> pd.DataFrame:
        """The stops of a plan, with a stop of the kind `park` for idle robots that should move."""
        listing = problem.listing
        now = seconds_since_epoch(listing.clock) + listing.epoch
        coordinates = problem.coordinates(listing.points).values()
        seen = np.column_stack([now + listing.columns["release"], *coordinates]).round(7)
        self._recent = np.unique(np.r_[self._recent, seen], axis=0)[-N_RECENT:]
        self._projection = listing.projection or self._projection
        starts = stops[stops["kind"] == "start"].set_index("robot", drop=False)
        idle = np.flatnonzero(stops.groupby("robot").size() == 1)
        if not len(idle) or not len(self._recent):
            return stops
        parked = []
        for robot, way, place in self._moves(problem, idle, now):
            time = starts["time"][robot] + way / problem.fleet["speed"][robot]
            stop = {"robot": robot, "stop": 1, "kind": "park", **place}
            stop |= dict.fromkeys(("time", "arrived", "left"), time)
            if "timestamp" in stops and listing.clock is not None:
                stop["timestamp"] = listing.clock.tell(time)
            parked.append(stop)
        whole = pd.DataFrame([*stops.to_dict("records"), *parked], columns=stops.columns)
        return whole.astype(stops.dtypes).sort_values(["robot", "stop"], ignore_index=True)

    def _moves(
        self, problem: AllocationProblem, idle: np.ndarray, now: float
    ) -> list[tuple[int, float, dict[str, float]]]:
        """Each robot that should park, the length of its way, and the spot's coordinates."""
        points, projection = self._recent[:, 1:], self._projection
        recent = plain_tasks(projection.to_metres(points) if projection else points)
        past = present_problem(problem.config, recent._replace(projection=projection))
        places, paths = np.r_[past.places.tasks, past.places.starts], past.travel.table
        spots = table(1, problem.config.n_parking, SPOT)[0]
        choose_spots(past.places.tasks, 0, paths, spots)
        interval = float(now - self._recent[0, 0]) / len(points)
        outlook, team = (
            Outlook(paths, places, past.places.tasks, interval),
            np.full(len(past.fleet), NOTHING),
        )
        team[idle], moves = len(points) + idle, []
        for robot in idle.tolist():
            if (spot := best_spot(outlook, spots, past.fleet, team, robot)) != NOTHING:
                here, team[robot] = team[robot], spots["place"][spot]
                columns = past.coordinates(positions(places[team[[robot]]]))
                way = float(distance(paths, places[here], places[team[robot]]))
                moves.append((robot, way, {name: each.item() for name, each in columns.items()}))
        return moves
