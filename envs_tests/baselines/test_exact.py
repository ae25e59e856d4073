import gymnasium
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from coreset_baselines import make_policy
from envs_tests.baselines.test_solvers import enumerate_all


def make(**settings):
    return gymnasium.make("CoresetGym/Tethered-v0", **settings).unwrapped


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"objective": "cover", "tethers": [], "link_range": 2},
        {"base_station": (5, 0), "max_speed": 2},
    ],
    ids=["tethers", "links", "station"],
)
def test_each_step_is_the_best_for_the_present_clients(settings):
    env = make(compressor="none", **settings)
    config, policy = env.worlds.config, make_policy("exact", env)
    station = None if config.base_station is None else np.array(config.base_station)
    connected = config.objective == "connected"
    tethers = config.tethers if connected else [(0, 1, 2)]
    observation, _ = env.reset(seed=0)
    for step in range(40):
        clients, starts = env.clients, env.robots
        observation, *_ = env.step(policy(observation))
        if step % 8 == 7:
            nodes = env.robots if station is None else np.vstack([env.robots, station])
            link = np.sort(pdist(nodes))[len(nodes) - 2] * connected
            cost = max(cdist(clients, env.robots).min(axis=1).max(), link)
            best = enumerate_all(clients, 2, starts, config.max_speed, tethers, station, connected)
            assert cost == pytest.approx(best, abs=1e-3)


def test_a_large_team_is_refused_before_any_step():
    with pytest.raises(ValueError, match="5 robots are past the exact solver's limit"):
        make_policy("exact", make(n_robots=5))
