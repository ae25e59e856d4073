"""The two policies that anything should beat."""

import numpy as np

from coreset_baselines.baseline import NOTHING
from coreset_baselines.coverage.scene import CoverageBaseline
from coreset_gym.compiler.blocks import Block, rows
from coreset_gym.compiler.jit import kernel
from coreset_gym.core.streams import POLICY, begin_episode, between


class Hold(CoverageBaseline):
    """The robots stay where they start."""

    sees = NOTHING

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self.new_actions()


class Random(CoverageBaseline):
    """Uniform random actions."""

    sees = NOTHING

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.new_actions()
        _draw(self.problem.blocks.header, self.streams, observations, actions)
        return actions


@kernel
def _draw(
    header: Block, streams: np.ndarray, observations: np.ndarray, actions: np.ndarray
) -> None:
    for world in range(len(actions)):
        if rows(observations[world], header)[0].first or streams[world, POLICY, 0] == 0:
            begin_episode(streams[world])
        for i in range(actions.shape[1]):
            actions[world, i] = between(streams[world, POLICY], -1.0, 1.0)
