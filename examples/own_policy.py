"""Two policies of one's own, a central and a per-robot one, against the baselines.

From the command line: coreset-gym evaluate Depots --policy kcenter --policy own_policy:centroids
"""

import numpy as np

from coreset_baselines import evaluate, per_robot


def centroids(env):
    """Each robot heads for the mean of the slots that are nearest to it."""

    def policy(observations):
        view = env.unwrapped.layout.split(observations)
        offsets = view.slot_position[:, None] - view.robot_position[:, :, None]
        distances = np.linalg.norm(offsets, axis=-1)  # (worlds, robots, slots)
        own = (distances == distances.min(axis=1, keepdims=True)) * view.slot_present[:, None]
        pull = (own[..., None] * offsets).sum(axis=2) / own.sum(axis=2)[..., None].clip(1)
        return (pull / view.max_speed[:, None, None]).reshape(len(observations), -1)

    return policy


@per_robot
def chase(env):
    """Each robot drives at the slot that is nearest to it. Its view is centred on itself."""

    def policy(views):
        view = env.unwrapped.layout.split(views)
        distances = np.where(view.slot_present, np.linalg.norm(view.slot_position, axis=-1), np.inf)
        nearest = view.slot_position[np.arange(len(views)), distances.argmin(axis=1)]
        return nearest / view.max_speed[:, None]

    return policy


if __name__ == "__main__":
    print(
        evaluate("CoresetGym/Depots-v0", ["relaxation", "kcenter", centroids, chase], episodes=16)
    )
