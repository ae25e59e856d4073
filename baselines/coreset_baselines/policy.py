"""A baseline behind the shapes that each interface uses."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.error import ResetNeeded
from gymnasium.vector import AsyncVectorEnv

from coreset_baselines.baseline import OBSERVATION, STATE, VIEW, Baseline
from coreset_gym.api.parallel import TeamEnv
from coreset_gym.api.turns import TurnEnv
from coreset_gym.api.vector import TeamBatchEnv
from coreset_gym.core.actions import is_finite
from coreset_gym.core.problem import Problem
from coreset_gym.core.worlds import Worlds

Act = Callable[[Any], Any]

_NOT_PRESENT = (
    "This policy reads the environment that it was made for, and the observation is not that "
    "environment's present one. Make a policy for each environment, and hand it the latest "
    "observation unchanged."
)


def worlds_of(env: Any) -> Worlds:
    worlds = getattr(getattr(env, "unwrapped", None), "worlds", None)
    if not isinstance(worlds, Worlds):
        raise ValueError(
            f"Expected an environment of coreset-gym in this process, not {env!r:.80}. For a "
            "batch, use gym.make_vec(id, num_envs) or coreset_train.make_vec_env(id, n_envs)."
        )
    return worlds


def row_by_row(env: Any, make: Callable[[int, Any], Act]) -> Act | None:
    """For a vector of single environments, a batched policy from one per row. Else None."""
    inner = getattr(env, "unwrapped", env)
    _require_plain(env, inner)
    if isinstance(inner, AsyncVectorEnv) or hasattr(inner, "remotes"):
        return _mirrored(inner, make)
    return _one_each(inner.envs, make) if hasattr(inner, "envs") else None


def _one_each(members: Sequence[Any], make: Callable[[int, Any], Act]) -> Act:
    policies = [make(index, member) for index, member in enumerate(members)]
    return lambda batch: np.array([act(own) for act, own in zip(policies, batch, strict=True)])


def _mirrored(workers: Any, make: Callable[[int, Any], Act]) -> Act:
    """Each policy gets a copy of its worker's world, which is kept up to date."""
    ask = workers.call if isinstance(workers, AsyncVectorEnv) else workers.env_method
    copies = workers.get_attr("unwrapped")
    _require_plain(workers, copies[0], "single_" if isinstance(workers, AsyncVectorEnv) else "")
    act = _one_each(copies, make)

    def policy(batch: Any) -> Any:
        for own, snapshot in zip(copies, ask("snapshot"), strict=True):
            own.restore(snapshot)
        return act(batch)

    return policy


def _require_plain(env: Any, inner: Any, prefix: str = "") -> None:
    spaces = [
        (getattr(env, prefix + name, None), getattr(inner, name, None))
        for name in ("observation_space", "action_space")
    ]
    changed = any(isinstance(outer, Space) and outer != own for outer, own in spaces)
    if changed or getattr(env, "norm_obs", False):
        raise ValueError(
            f"Our policies take the environment's own observations and actions, and a wrapper in "
            f"{env!r:.80} changes them. Use it without that wrapper."
        )


class Policy:
    """Maps an observation, a batch of them or PettingZoo's dict to actions of the same form.

    On a team interface it also takes `state()`, and then returns an action per robot.
    """

    def __init__(self, baseline: Baseline, env: Any) -> None:
        self.baseline, self.sees = baseline, baseline.sees
        self._env, self._worlds, self._problem = env.unwrapped, worlds_of(env), baseline.problem
        self._round: dict[str, np.ndarray] = {}

    def __call__(self, observation: Any) -> Any:
        problem, env, n_worlds = self._problem, self._env, self._worlds.n_worlds
        observation = _unmasked(observation)
        if isinstance(observation, Mapping):
            views = _finite([_view_of(agent, observation) for agent in _agents(problem)])
            return self._by_agent(self._on_views(views))
        if isinstance(observation, tuple) and observation and isinstance(observation[-1], Mapping):
            raise ValueError(
                "A policy takes the observation alone: unpack what reset or step gave."
            )
        batch, shape = _finite(observation), (n_worlds, problem.layout.size)
        if isinstance(env, TurnEnv) and not problem.takes_turns:
            return self._in_turn(batch)
        if isinstance(env, TeamEnv) and (1, *batch.shape) == shape:
            return self._by_agent(self._for_team(batch[None])[0])
        if batch.shape == shape:
            return self._for_team(batch) if isinstance(env, TeamBatchEnv) else self._central(batch)
        if (1, *batch.shape) == shape:
            return self._central(batch[None])[0]
        width = problem.view_layout.size
        if batch.shape[-1:] == (width,) and batch.size == n_worlds * problem.n_robots * width:
            actions = self._on_views(batch.reshape(-1, width))
            return actions.reshape(*batch.shape[:-1], *problem.robot_action_space.shape)
        raise ValueError(f"This policy takes observations of shape {shape}, not {batch.shape}.")

    def counters(self) -> dict[str, np.ndarray]:
        return self.baseline.counters()

    def _central(self, observations: np.ndarray) -> np.ndarray:
        if self.sees == VIEW and not self._problem.takes_turns:
            return self._on_views(self._views_for(observations)).reshape(len(observations), -1)
        if self.sees == STATE:
            self._require_present(observations, self._observe())
            self.baseline.watch(self._worlds.state)
        return self.baseline.act(observations)

    def _for_team(self, observations: np.ndarray) -> np.ndarray:
        """An action per robot, from the central observations."""
        problem = self._problem
        if problem.takes_turns:  # the central observation is one robot's view
            actions = self._on_views(self._views_for(observations))
        else:
            actions = self._central(observations)
        return actions.reshape(-1, problem.n_robots, *problem.robot_action_space.shape)

    def _on_views(self, views: np.ndarray) -> np.ndarray:
        problem, worlds = self._problem, self._worlds
        if self.sees == OBSERVATION and problem.views_are_partial:
            raise ValueError(
                "This policy is central, and no robot's view here holds the whole world. "
                "Hand it env.state(), or choose a policy that acts on a robot's view."
            )
        if self.sees == STATE:
            self._require_present(views, worlds.robot_observations(self._observe()))
            self.baseline.watch(worlds.state)
        return self.baseline.act_together(_as_view(problem, views))

    def _views_for(self, observations: np.ndarray) -> np.ndarray:
        """The views that go with central observations, from the worlds if those lack them."""
        views = self._problem.robot_views(observations)
        if views is None:
            self._require_present(observations, self._observe())
            views = self._worlds.robot_observations(observations)
        return views.reshape(-1, views.shape[-1])

    def _observe(self) -> np.ndarray:
        try:
            return self._worlds.observe()
        except ResetNeeded:
            raise ValueError(_NOT_PRESENT) from None

    def _require_present(self, given: np.ndarray, present: np.ndarray) -> None:
        if not np.array_equal(given.ravel(), present.ravel()):
            raise ValueError(_NOT_PRESENT)

    def _by_agent(self, actions: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(_agents(self._problem), actions, strict=True))

    def _in_turn(self, seen: np.ndarray) -> np.ndarray:
        """One robot's action in a round. A central policy decides for all when the round opens."""
        agent, agents, problem = self._env.agent_selection, _agents(self._problem), self._problem
        robot = agents.index(agent)
        is_central = seen.shape == (problem.layout.size,) and problem.is_central(seen)
        if self.sees == VIEW and not is_central:
            return self.baseline.act_alone(robot, _as_view(problem, seen[None])[0])
        if robot == 0 or agent not in self._round:
            if not is_central and not problem.views_are_partial:
                seen, is_central = (
                    problem.central_from(_as_view(problem, seen[None]), robot)[0],
                    True,
                )
            if is_central:
                self._round = self._by_agent(self._for_team(seen[None])[0])
            else:
                views = [seen if each == agent else self._env.observe(each) for each in agents]
                self._round = self._by_agent(self._on_views(_finite(views)))
        return self._round.pop(agent)


def _agents(problem: Problem) -> list[str]:
    return [f"robot_{index}" for index in range(problem.n_robots)]


def _as_view(problem: Problem, views: np.ndarray) -> np.ndarray:
    if views.shape[1:] != (width := problem.view_layout.size,):
        raise ValueError(f"A robot's view has shape ({width},), not {views.shape[1:]}.")
    return views


def _view_of(agent: str, views: Mapping[str, Any]) -> Any:
    if agent not in views:
        raise ValueError(f"The observations hold no view of {agent}, but {list(views)!r:.80}.")
    return _unmasked(views[agent])


def _unmasked(seen: Any) -> Any:
    """A view, also from the dict that `dict_observations` gives. The view holds the mask too."""
    return seen.get("observation", seen) if isinstance(seen, Mapping) else seen


def _finite(observations: Any) -> np.ndarray:
    batch = np.ascontiguousarray(observations, np.float32)
    if not is_finite(batch):
        index = np.argwhere(~np.isfinite(batch))[0].tolist()
        raise ValueError(f"The observation holds NaN or infinity, first at index {index}.")
    return batch
