"""Fixed places, chosen without a look at the episode: the check that a scenario needs sensing."""

from typing import Any

import numpy as np

from coreset_baselines.baseline import NOTHING
from coreset_baselines.coverage.rehearsal import OnAverage, rehearse
from coreset_baselines.coverage.scene import CoverageBaseline, Scene, look, new_scene, steer
from coreset_baselines.coverage.search.descent import Descent
from coreset_baselines.coverage.search.formations import match, new_workspace
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.distances import copy_rows

_WORK = 10**9  # pairs of a robot and a point, in the whole search
_MAX_ROUNDS = 240


class Posts(CoverageBaseline):
    """Goes to the fixed places that are best on average, as found on other seeds."""

    sees = NOTHING

    def __init__(self, problem: CoverageProblem, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self.goals = np.tile(find_posts(problem), (n_worlds, 1, 1))
        self.posts = self.goals[0].copy()

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.begin(observations)
        self.decide(_decide, self.posts, self.goals, observations, actions)
        return actions


def find_posts(problem: CoverageProblem) -> np.ndarray:
    moments = rehearse(problem)
    n_points = moments.present.size
    scene = row(new_scene(problem, 1, n_points)._replace(router=None), 0)
    scene.points[:] = np.concatenate(moments.points, axis=1)
    scene.present[:] = moments.present.ravel()
    scene.weight[:] = moments.weight.ravel() // len(moments.weight) + scene.present
    objective, work = OnAverage.new(problem, moments), new_workspace(problem, 1, n_points)
    search = row(Descent.new(problem, objective, work)._replace(guide=0.0), 0)
    posts = problem.home.copy()
    rounds = np.clip(_WORK // (40 * n_points * problem.n_robots), 12, _MAX_ROUNDS)
    _search(scene, search, int(rounds), posts)
    return posts


@kernel
def _search(scene: Scene, search: Descent, rounds: int, posts: np.ndarray) -> None:
    """Every fourth of the first rounds tries other places. The rest improve the best so far."""
    rival, best = scratch(posts.shape, np.float64), np.inf
    for count in range(rounds):
        allow_interrupt()
        copy_rows(scene.limits.axes, posts, rival)
        if count % 4 == 0 and 4 * count < 3 * rounds:
            search.propose(scene, scene.points, count // 4, rival)
            search.refine(scene, scene.points, rival)
        cost = search.refine(scene, scene.points, rival)
        if cost < best:
            best = cost
            copy_rows(scene.limits.axes, rival, posts)


@kernel
def _decide(
    scenes: Scene,
    posts: np.ndarray,
    goals: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
) -> None:
    for world in range(len(actions)):
        scene = row(scenes, world)
        look(scene, observations[world])
        if scene.clock.steps == 0 and scene.interchangeable:
            copy_rows(scene.limits.axes, posts, goals[world])
            match(scene.limits.axes, scene.nodes[: scene.limits.n_robots], goals[world])
        steer(scene, goals[world], actions[world])
