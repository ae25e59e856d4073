"""The two policies that anything should beat."""

import numpy as np

from coreset_baselines.coverage.controller import Controller
from coreset_gym.compiler.jit import kernel
from coreset_gym.core.streams import POLICY, begin_episode, between


class Hold(Controller):
    """The robots stay where they start."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self.new_actions()


class Random(Controller):
    """Uniform random actions."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.new_actions()
        _draw(self.streams, observations, actions)
        return actions


@kernel
def _draw(streams: np.ndarray, observations: np.ndarray, actions: np.ndarray) -> None:
    for world in range(len(actions)):
        if observations[world, 0] or streams[world, POLICY, 0] == 0:
            begin_episode(streams[world])
        for i in range(actions.shape[1]):
            actions[world, i] = between(streams[world, POLICY], -1.0, 1.0)
