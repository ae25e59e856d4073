"""Searches for a formation: a placement of the team over some points, with no limit on speed.

A search is a part with these kernels. Their costs are lengths in the problem's frame.

    propose(scene, points, variant, formation)   replace it by a rough fresh one; returns a cost
                                                 that refining will seldom beat, or 0
    refine(scene, points, formation)             improve it under the limits; returns its cost
    weigh(scene, points, nodes, evenness)        the cost of a placement as it is
    neediest(scene)                              a point to send help to, after `assign`
"""

from typing import Any

from coreset_baselines.coverage.scene import is_coupled
from coreset_baselines.coverage.search.centres import Centres
from coreset_baselines.coverage.search.descent import Descent
from coreset_baselines.coverage.search.formations import new_workspace
from coreset_baselines.coverage.search.squeeze import Squeeze
from coreset_gym.coverage.objectives.cover import Cover
from coreset_gym.coverage.problem import CoverageProblem


def new_search(problem: CoverageProblem, n_worlds: int) -> Any:
    """The worst distance has searches of its own, and `Descent` serves any other objective."""
    objective = problem.new_objective(n_worlds, problem.n_slots)
    work = new_workspace(problem, n_worlds, problem.n_slots)
    if not isinstance(objective, Cover):
        return Descent.new(problem, objective, work)
    if objective.connected or is_coupled(problem):
        networked = objective.connected or problem.config.link_range is not None
        return Squeeze(work, 1.0, objective.connected, networked, problem.n_links)
    return Centres(work, 1.0)
