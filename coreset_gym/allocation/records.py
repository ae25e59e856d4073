"""The fields of the state's records. Those of logistics are there only where it is on."""

import numpy as np

from coreset_gym.allocation.state import TERMS
from coreset_gym.core.batch import records

METRICS = (
    "cost",
    "total_distance",
    "max_distance",
    "balance_index",
    "makespan",
    "mean_wait",
    "p95_wait",
    "utilisation",
    "tasks_done",
)
DELIVERY_METRICS = ("mean_delivery", "p95_delivery")
DEADLINE_METRICS = ("lateness", "on_time_share")
READINGS = dict.fromkeys((*METRICS, *DELIVERY_METRICS, *DEADLINE_METRICS), "f8") | {
    "tasks_done": "i8",
    "illegal_actions": "i8",
}

CLOCK = {
    "now": "f8",
    "epoch": "f8",  # the time 0 of this episode, on the clock of the user's log
    "waited": "f8",  # summed over tasks: until now, or until the robot on its way will serve it
    "charged": "f8",  # the part of the cost that rewards have accounted for
    "chooser": "i8",
    "day": "i8",  # which of a log's days this episode plays
    "n_tasks": "i8",  # of this episode; the arrays may have room for more
    "n_released": "i8",
    "n_open": "i8",  # released, and claimed by nobody
    "n_pending": "i8",  # released, and no robot is on its way there yet
    "n_done": "i8",
    "n_labels": "i8",  # cluster labels lie below this
    "n_failed": "i8",
    "n_news": "i8",  # releases, failures and repairs
    "n_turns": "i8",  # stops that robots have set off for
    "given_up": "i8",  # the first of a failed robot's tasks that is not yet back in the pool
    "unclustered": "?",  # the open tasks must be clustered afresh before anyone sees them
}
LOGISTICS_CLOCK = {
    "settled": "f8",  # the prices of the tasks that are done
    "noise_key": "u8",
    "failure_key": "u8",
    "first_undone": "i8",  # all tasks before it are done
    "n_errands": "i8",
    "next_spots": "i8",  # the count of releases at which parking spots are next chosen
}
TASK = {
    "reached": "f8",  # when its service starts; known from the moment that a robot sets off
    "finished": "f8",
    "service": "f8",  # the time spent at its first stop
    "exit": "i8",  # the place where it leaves its robot: itself, or its drop-off point
    "then": "i8",  # the next task that its robot has claimed
    "robot": "i4",  # who served it, once it is done
    "carrier": "i4",  # under a capacity, the robot that has yet to set off for its drop-off
    "turn": "i4",  # orders its first stop among all stops
    "listed": "i4",  # its index in the user's list
    "release": "f8",
}
LOGISTICS_TASK = dict.fromkeys(TERMS, "f8") | {
    "arrived": "f8",  # at its first stop, perhaps early
    "drop_arrived": "f8",
    "dropped": "f8",  # when the service at its drop-off starts
    "drop_turn": "i4",  # NOTHING until a robot sets off for it, as `turn` is
    "was_given_up": "?",
}
ROBOT = {
    "departs": "f8",  # when it left `origin`, or will once it has served there
    "arrives": "f8",  # when it reaches, or reached, `target`
    "free_at": "f8",  # when it is, or was, done at `goal`
    "fails_at": "f8",  # or, while it has failed, when it returns
    "distance": "f8",  # up to `target`
    "moving": "f8",  # the time that took, as the length that the fastest robot covers in it
    "way_home": "f8",  # from `target`; 0 on open routes
    "load": "f8",  # under a capacity: of the tasks whose `carrier` it is
    "spent": "f8",  # and of those with no drop-off that it has claimed since it last reloaded
    "origin": "i8",  # the place that it left last
    "target": "i8",  # the place where it is, or is going
    "goal": "i8",  # where its last claim leaves it
    "job": "i8",  # the task in hand while it is busy, or NOTHING on an errand
    "status": "i8",
    "stage": "i8",
    "n_carried": "i4",
    "may_park": "?",  # it has not parked since its last task
}
LOGISTICS_ROBOT = {"n_failures": "i8", "errand_turn": "i8"}
GROUP = {  # the open tasks of one cluster, or one drop-off, seen from one place
    "dx": "f8",  # the sums of their offsets
    "dy": "f8",
    "squares": "f8",
    "oldest": "f8",  # the earliest release
    "way": "f8",  # the distance to `entry`, which logistics shifts to rank the groups
    "entry": "i4",  # the nearest of them
    "n_tasks": "i4",
}
LOGISTICS_GROUP = {"load": "f8", "priority": "f8", "due": "f8"}  # two sums, and the earliest
SPOT = {"place": "i8", "share": "f8"}
ERRAND = {"arrived": "f8", "robot": "i4", "stage": "i4", "place": "i4", "turn": "i4"}


def table(n_worlds: int, n_rows: int, fields: dict[str, str]) -> np.ndarray:
    return records(n_worlds * n_rows, **fields).reshape(n_worlds, n_rows)
