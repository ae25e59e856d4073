"""What a placement of the robots costs. Each objective is a part, in a file of its own.

It is a NamedTuple under `@objective`, with a static `new(problem, n_worlds, n_points)` and one
kernel, `cost(self, demand, nodes, n_robots)`, in the user's units. The step gives it all clients,
and the planners give it weighted slots. It may also define:

    reward_scale(problem)      static: the cost that a reward of -1 stands for; else the diagonal
    vacant_cost(problem)       static: the cost with no robot at all; else `reward_scale`
    report(self, demand, readings)   after `cost`, keeps the metrics that `@reporting` names
    costs_without(self, demand, nodes, n_robots, spare, costs)   to beat leaving out each in turn
"""

import re
from typing import Any

from coreset_gym.core.plugins import checked_callable, resolve

OBJECTIVES = {
    "cover": "coreset_gym.coverage.objectives.cover:Cover",
    "connected": "coreset_gym.coverage.objectives.cover:Cover",
    "mean": "coreset_gym.coverage.objectives.mean:Mean",
    "p95": "coreset_gym.coverage.objectives.percentile:Percentile",  # and any other
    "unserved": "coreset_gym.coverage.objectives.unserved:Unserved",
    "delay": "coreset_gym.coverage.objectives.delay:Delay",
}
_FUNCTION = "coreset_gym.coverage.custom.objective:CustomObjective"


def find_objective(value: Any) -> Any:
    """The class of the part for a name, for a user's function or part, or for `module:Name`."""
    if not isinstance(value, str) or ":" in value:
        given = resolve(checked_callable(value))
        return given if hasattr(given, "costs_without") else resolve(_FUNCTION)
    key = "p95" if re.fullmatch(r"p(100|\d\d?(\.\d+)?)", value) else value
    if key not in OBJECTIVES:
        raise ValueError(
            f"it must be {', '.join(OBJECTIVES)}, another percentile such as p50, or a function"
        )
    return resolve(OBJECTIVES[key])
