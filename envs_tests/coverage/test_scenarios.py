"""The clients move as each scenario says."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial.distance import cdist

from coreset_gym.compiler.jit import kernel, part
from coreset_gym.core.worlds import STEP
from coreset_gym.coverage.motion.depots import DepotMotion
from coreset_gym.coverage.scenarios import Depots


def paths(name, steps=256, **settings):
    """The clients, (steps, clients, axes), and the length of each of their moves."""
    env = gym.make(f"CoresetGym/{name}-v0", **settings).unwrapped
    env.reset(seed=0)
    frames = [env.clients]
    for _ in range(steps):
        env.step(np.zeros(env.action_space.shape))
        frames.append(env.clients)
    return np.array(frames), np.linalg.norm(np.diff(frames, axis=0), axis=-1)


def count_groups(points, reach):
    return fclusterdata(points, reach, "distance").max()


def test_depots_send_waves_of_ten():
    frames, moves = paths("Depots")
    depots = [(10, 10), (90, 10), (10, 90)]
    away = np.array([cdist(frame, depots).min(axis=1) > 6.001 for frame in frames])
    assert frames.shape[1] == 2000
    assert away.sum(axis=1).max() == 10
    assert 10 < away.any(axis=0).sum() <= 40
    travelling = moves[away[1:]]
    assert 0.749 < travelling.min() < travelling.max() < 1.251
    assert np.mean(np.isclose(moves, 0.25, atol=1e-3)) > 0.95
    steps = np.diff(frames, axis=0)[np.isclose(moves, 0.25, atol=1e-3)]
    by_angle, _ = np.histogram(np.arctan2(*steps.T), 12)
    assert by_angle.std() < 0.02 * by_angle.mean()


def test_people_walk_pause_and_gather():
    frames, moves = paths("Tethered")
    assert frames.shape[1] == 5
    assert moves.max() == pytest.approx(0.5, abs=1e-5)
    assert 0.3 < np.mean(moves == 0) < 0.9
    assert np.median([count_groups(frame, 1) for frame in frames]) in (2, 3)


def test_relays_groups_roam_together():
    frames, moves = paths("Relay")
    assert frames.shape[1] == 200
    assert moves.mean() == pytest.approx(0.75, abs=0.03)
    assert max(count_groups(frame, 6) for frame in frames) == 4
    assert frames.min() >= 0
    assert frames.max() <= 100


def test_a_crowd_has_loners_too():
    frames, _ = paths("Crowd", steps=1)
    assert frames.shape[1] == 100_020


def test_clients_stay_on_the_floor_of_a_space():
    frames, _ = paths("Depots", 5, arena=(100, 100, 30), origin=(0, 0, -4), min_altitude=10)
    np.testing.assert_allclose(frames[..., 2], -4, atol=1e-5)


PINS = {
    "Depots": (54.15474, 4.10274),
    "Tethered": (4.394067, 2.117886),
    "Relay": (31.62693, 3.852404),
    "Crowd": (428.6924, 63.11275),
}


@pytest.mark.parametrize("name", PINS)
def test_a_recorded_episode_is_unchanged(name):
    """A change here changes every published figure, so it must be a decision."""
    env = gym.make(f"CoresetGym/{name}-v0", horizon=40)
    env.reset(seed=0)
    for step in range(40):
        info = env.step(np.sin(step / 9 + np.arange(env.action_space.shape[0])))[-1]
    assert (info["mean_cost"], info["coreset_error"]) == pytest.approx(PINS[name], rel=1e-5)


@part
class Leaving(DepotMotion):
    @kernel
    def move(self, clients, stream):
        clients.present[1:] = False


class Deserted(Depots):
    def motion(self, n_worlds, frame):
        return Leaving(*super().motion(n_worlds, frame))


def test_clients_may_leave_under_a_subclass_of_a_built_in_motion():
    worlds = Deserted(n_clients=100).build(1)
    worlds.reset()
    worlds.advance(worlds.orders(STEP), worlds.idle_actions)
    assert len(worlds.clients(0)) == 1
    np.testing.assert_array_equal(worlds.coreset(0), worlds.clients(0))
