"""What an objective knows of a stop."""

from typing import NamedTuple


class Visit(NamedTuple):
    time: float  # when the service starts; for a stop that nobody has set off for, the present
    release: float  # of the task
    due: float  # infinite where the stop has no deadline
    priority: float
    first: bool  # it is the task's first stop
    last: bool  # it is the task's last stop. A robot's return home is neither
