"""Whatever a user's function gets wrong, the error names the function and the cause."""

import gymnasium as gym
import numba
import numpy as np
import pytest

from coreset_gym import batched, reports
from coreset_gym.api.vector import BatchEnv
from envs_tests.coverage.own_parts import FORMS, Drifting, scatter_all

NAN, INF = np.nan, np.inf


def step_once(scenario=Drifting, **settings):
    env = BatchEnv(scenario, 2, **FORMS["batched"] | settings)
    env.reset(seed=0)
    return env, env.step(np.zeros((2, 4)))


def returning(value, form):
    """A function named `mine`, with this result for each world."""
    if form == "batched":

        @batched
        def mine(robots):
            return [value] * len(robots)

        return mine

    def mine(robots, n_robots):
        return value

    return numba.njit(mine) if form == "compiled" else mine


each_form = pytest.mark.parametrize("form", ["python", "batched"])


@each_form
@pytest.mark.parametrize(
    ("places", "cause"),
    [
        ([(1, 2), (NAN, 3.0)], r"client 1 at \[nan, 3.0\], which is partly NaN"),
        ([(3.0, NAN), (1, 2)], "client 0 .* partly NaN"),
        ([(1, 2), (INF, INF)], "client 1 .* outside the arena"),
        ([(1, 2), (-1e300, 2)], "outside the arena"),
        ([(1, 100.01), (1, 2)], "outside the arena"),
        ([(1, 2)], r"shape \(2, 2\).* shape \(.*1, 2\)"),
        ([(1, 2), (1,)], "shape"),
        ("north", "shape"),
    ],
)
def test_wrong_places(places, cause, form):
    with pytest.raises(ValueError, match=f"motion model mine .*{cause}"):
        step_once(n_clients=2, functions=(scatter_all, returning(places, form)), compressor=first)


def first(points, size, rng):
    return [0]


def test_clients_may_graze_the_edge_or_all_be_away():
    grazing = returning([(100 + 1e-5, -1e-5), (NAN, NAN)], "python")
    env, _ = step_once(n_clients=2, functions=(scatter_all, grazing), compressor=first)
    assert env.clients.tolist() == [[[100, 0]]] * 2
    away = returning([(NAN, NAN)], "python")
    _, (*_, info) = step_once(n_clients=1, functions=(scatter_all, away), compressor=first)
    assert info["cost"].tolist() == info["coreset_error"].tolist() == [0, 0]


@each_form
@pytest.mark.parametrize(
    ("indices", "cause"),
    [
        ([0, 12], "no point 12"),
        ([11], "no point 11"),  # who has left by the first step
        ([-2], "no point -2"),
        ([0, 1, 2, 3, 4], "not 5"),
        (np.arange(0), "not 0"),
        ([0.0, 1.0], "float64"),
        ([True], "bool"),
        (None, "(None|object)"),
    ],
)
def test_wrong_indices(indices, cause, form):
    with pytest.raises(ValueError, match=f"compressor mine must return 1 to 4 .*{cause}"):
        step_once(compressor=returning(indices, form))


@each_form
@pytest.mark.parametrize("role", ["objective", "reward"])
@pytest.mark.parametrize("value", [NAN, -INF, None, "1", [1, 2, 3]])
def test_wrong_numbers(value, role, form):
    with pytest.raises(ValueError, match=f"{role} mine must return a finite number"):
        step_once(**{role: returning(value, form)})


@pytest.mark.parametrize(
    ("role", "value", "cause"),
    [
        ("objective", NAN, "finite number, not nan"),
        ("reward", None, "finite number. It returns the type none"),
        ("compressor", (0, 99), "no point 99"),
        ("compressor", np.zeros(2), "indices.*float64"),
    ],
)
def test_wrong_results_of_compiled_functions(role, value, cause):
    with pytest.raises(ValueError, match=f"{role} mine .*{cause}"):
        step_once(**{role: returning(value, "compiled")})


@pytest.mark.parametrize(
    ("places", "cause"), [(np.array([[NAN, 3.0]]), "partly NaN"), (np.ones((3, 2)), "shape")]
)
def test_wrong_places_of_a_compiled_function(places, cause):
    functions = scatter_all, returning(places, "compiled")
    with pytest.raises(ValueError, match=f"motion model mine .*{cause}"):
        step_once(n_clients=1, functions=functions, compressor=first)


def test_what_numba_cannot_compile_is_refused_at_once():
    @numba.njit
    def mine(robots):
        return robots.middle()

    with pytest.raises(ValueError, match=r"(?s)reward mine cannot be compiled.*'middle'"):
        BatchEnv(Drifting, reward=mine)


@pytest.mark.parametrize("wrap", [numba.njit, batched])
def test_a_users_own_error_comes_through_and_calls_for_a_reset(wrap):
    def mine(robots):
        if len(robots):
            raise KeyError("lost")
        return 0.0

    env = BatchEnv(Drifting, 2, threads=2, **FORMS["batched"] | {"reward": wrap(mine)})
    env.reset()
    with pytest.raises(KeyError, match="lost"):
        env.step(np.zeros((2, 4)))
    with pytest.raises(gym.error.ResetNeeded):
        env.step(np.zeros((2, 4)))


def setting(key, value):
    def mine(reward, info):
        setattr(info, key, value)
        return reward

    return batched(mine)


@pytest.mark.parametrize(
    ("reward", "cause"),
    [
        (batched(lambda robot: 0), "takes 'robot'.* Did you mean 'robots'"),
        (numba.njit(lambda world: 0), "takes 'world'.* clients"),
        (setting("x", 1), "must name its keys with @reports"),
        (reports("cost")(setting("cost", 1)), "has a key 'cost' already"),
        (reports("away")(setting("away", 1)), "has a key 'away' already"),
        (reports("x")(setting("x", NAN)), "set info.x to nan"),
        (reports("toll")(setting("tol", 1)), "no key 'tol'. Did you mean 'toll'"),
    ],
)
def test_wrong_names(reward, cause):
    with pytest.raises((ValueError, AttributeError), match=cause):
        step_once(reward=reward)


def test_a_batch_draws_for_each_of_its_worlds():
    shared = batched(lambda clients, rng: clients + rng.random(clients.shape[1:]))
    with pytest.raises(ValueError, match="must begin with 2"):
        step_once(functions=(scatter_all, shared))
