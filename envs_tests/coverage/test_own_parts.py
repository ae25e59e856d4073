"""A user's functions play the same episodes in each form, through every interface."""

import copy
import pickle

import gymnasium as gym
import numba
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from scipy.spatial.distance import cdist

import coreset_gym
from coreset_baselines import evaluate, make_policy
from coreset_baselines.live import Controller
from coreset_gym import batched, reports
from envs_tests.coverage import oracles, own_parts
from envs_tests.coverage.own_parts import FORMS, Drifting

coreset_gym.register("Drifting-v0", Drifting)
SPEC: EnvSpec = gym.spec("Drifting-v0")
ACTIONS = np.random.default_rng(0).uniform(-1, 1, (9, 3, 4))
each_form = pytest.mark.parametrize("form", FORMS)


def batch(form, n_worlds=3, **settings):
    return gym.make_vec(SPEC, n_worlds, **FORMS[form] | settings)


def play(env, actions=ACTIONS):
    return [env.step(each) for each in actions]


def root_mean_square(clients, robots):
    return np.sqrt(np.mean(cdist(clients, robots).min(axis=1) ** 2))


def test_both_forms_play_the_same_episodes():
    compiled, numpy = map(batch, FORMS)
    compiled.reset(seed=3), numpy.reset(seed=3)
    for ours, theirs in zip(play(compiled), play(numpy), strict=True):
        for one, other in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_allclose(one, other, atol=1e-6)
        assert ours[4].keys() == theirs[4].keys()
        for key, values in ours[4].items():
            np.testing.assert_allclose(values, theirs[4][key])


@each_form
def test_each_function_sees_the_world_in_the_users_units(form):
    env = gym.make(SPEC, **FORMS[form]).unwrapped
    assert env.reset(seed=1)[1]["away"] == 0
    efforts = []
    for step, action in enumerate(ACTIONS[:5, 0]):
        before = env.clients
        observation, reward, _, _, info = env.step(action)
        clients, effort = env.clients, (action**2).sum()
        efforts.append(effort)
        assert len(clients) == 11 + step % 2
        assert info["away"] == 1 + step // 2
        assert info["cost"] == pytest.approx(root_mean_square(clients, env.robots))
        assert info["farthest"] == pytest.approx(oracles.radius(clients, env.robots))
        assert reward == pytest.approx(len(clients) - effort - info["cost"] / np.hypot(100, 100))
        np.testing.assert_array_equal(env.coreset, clients[: len(clients) // 3 * 3 : 3])
        assert 0 <= info["coreset_error"] - oracles.radius(clients, env.coreset) < 1e-3
        velocity = env.layout.split(observation).slot_velocity[0] * 50
        np.testing.assert_allclose(velocity, clients[0] - before[0], atol=1e-4)
    assert info["mean_effort"] == pytest.approx(np.mean(efforts))


@each_form
def test_a_seed_plays_one_episode_in_any_batch_and_any_thread(form):
    native, singles = batch(form, threads=2), batch(form, vectorization_mode="sync")
    assert data_equivalence(native.reset(seed=5), singles.reset(seed=5), exact=True)
    assert data_equivalence(play(native, ACTIONS[:2]), play(singles, ACTIONS[:2]), exact=True)
    for env in (native, singles):  # from here on, the worlds end at different times
        env.reset(options={"reset_mask": np.array([False, True, False])})
    assert data_equivalence(play(native), play(singles), exact=True)


@each_form
def test_snapshots_and_copies_go_on_alike(form):
    env = batch(form)
    env.reset(seed=0)
    play(env, ACTIONS[:2])
    snapshot, twins = env.snapshot(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    steps = play(env)
    twins.append(batch(form))
    twins[-1].restore(snapshot)
    for twin in twins:
        assert data_equivalence(play(twin), steps, exact=True)


@each_form
def test_one_worlds_snapshot_fills_a_batch(form):
    one, many = batch(form, 1), batch(form)
    one.reset(seed=0)
    one.step(ACTIONS[0, :1])
    many.restore(snapshot := one.snapshot())
    rewards = many.step(ACTIONS[1])[1]
    for action, reward in zip(ACTIONS[1], rewards, strict=True):
        one.restore(snapshot)
        assert one.step(action[None])[1] == reward


@each_form
def test_pettingzoo_has_the_keys_from_the_reset_on(form):
    env = coreset_gym.parallel_env(SPEC, **FORMS[form])
    keys = env.reset(seed=0)[1]["robot_0"].keys()
    assert {"away", "mean_away", "effort", "mean_effort", "farthest"} <= keys
    info = env.step(dict.fromkeys(env.agents, np.array([0.5, 0])))[-1]["robot_1"]
    assert (info.keys(), info["effort"]) == (keys, 0.5)


@each_form
def test_difference_rewards_follow_a_users_objective(form):
    settings = FORMS[form] | {"reward": None, "robot_reward": "difference", "n_robots": 3}
    env = coreset_gym.make_team_vec(
        SPEC, 2, robot_starts=[(10, 10), (50, 90), (90, 20)], **settings
    )
    env.reset(seed=0)
    rewards = env.step(np.zeros((2, 3, 2)))[1] * np.hypot(100, 100)
    for clients, robots, rises in zip(env.clients, env.robots, rewards, strict=True):
        without = [root_mean_square(clients, np.delete(robots, i, axis=0)) for i in range(3)]
        np.testing.assert_allclose(rises, without - root_mean_square(clients, robots), atol=1e-6)


@numba.njit
def westward(clients, weights, robots):
    """Best, at 0, with each robot 30 to the west of the first client."""
    return np.hypot(robots[0, 0] - (clients[0, 0] - 30), robots[0, 1] - clients[0, 1])


@batched
def westward_all(clients, robots):
    return np.hypot(*(robots[:, 0] - (clients[:, 0] - (30, 0))).T)


@pytest.mark.parametrize("objective", [westward, westward_all])
def test_the_planners_serve_a_users_objective(objective):
    settings = {"n_clients": 1, "n_robots": 1, "depots": [(70, 70)], "horizon": 30}
    settings |= {"objective": objective, "wave_size": 0}
    found = evaluate("Depots", ["hold", "kcenter", "lookahead"], 2, 0, settings, reference=True)
    hold, *planners = (each.metrics["cost"].mean for each in found)
    assert max(planners) < 0.5 * hold
    assert found.reference.metrics["cost"].mean < min(planners)

    controller = Controller("Depots", "kcenter", compressor=own_parts.every_third_all, **settings)
    robots = [(50, 50)]
    for _ in range(30):  # more clients than it first has seats for
        robots = controller.step(robots, [(70, 70)] * 40)
    np.testing.assert_allclose(robots, [(40, 70)], atol=1)


def test_posts_refuses_an_objective_that_is_not_compiled():
    with pytest.raises(ValueError, match=r"westward_all is not compiled"):
        make_policy("posts", gym.make_vec("CoresetGym/Tethered-v0", 1, objective=westward_all))


def test_reported_keys_are_metrics():
    found = evaluate(SPEC, ["hold"], 2, 0, FORMS["compiled"], metric="mean_away", reference=False)
    assert found[0].metrics["mean_away"].mean == pytest.approx(np.mean([1, 1, 2, 2, 3]))


def test_an_edited_function_is_never_served_stale():
    def constant(value):
        return numba.njit(lambda steps: value)

    for value in (1.0, 2.0):
        env = batch("compiled", reward=constant(value))
        env.reset()
        assert env.step(ACTIONS[0])[1].tolist() == [value] * 3


@reports("waiting")
def impatient(release_times, finish_times, done_by, tasks, robots, action, time, reward, info):
    info.waiting = np.isnan(finish_times).sum()
    ages = (time - release_times)[done_by < 0].sum()
    return reward - ages + tasks[-1, 0] + robots[0, 1] + action.max()


@batched
@reports("waiting")
def impatient_all(release_times, finish_times, done_by, tasks, robots, action, time, reward, info):
    is_released = ~np.isnan(release_times)
    info.waiting = (np.isnan(finish_times) & is_released).sum(axis=1)
    ages = np.nansum((time[:, None] - release_times) * (done_by < 0), axis=1)
    last = tasks[np.arange(len(tasks)), is_released.sum(axis=1) - 1, 0]
    return reward - ages + last + robots[:, 0, 1] + action.max(axis=1)


@pytest.mark.parametrize("reward", [impatient, numba.njit(impatient), impatient_all])
def test_each_form_of_reward_works_in_allocation(reward):
    env, plain = (
        gym.make_vec("CoresetGym/TaskStream-v0", 2, n_tasks=6, reward=each)
        for each in (reward, None)
    )
    env.reset(seed=0), plain.reset(seed=0)
    for _ in range(5):
        actions = env.action_masks().argmax(axis=1)
        (_, rewards, *_, info), built_in = env.step(actions), plain.step(actions)[1]
        for index in range(2):
            worlds, state = plain.worlds, plain.worlds.state
            is_open = np.isnan(worlds.finish_times(index))
            ages = (worlds.times()[index] - worlds.release_times(index))[is_open].sum()
            north = state.places[index, state.robots[index, 0].target].y
            extra = worlds.tasks(index)[-1, 0] + north + actions[index] - ages
            assert rewards[index] == pytest.approx(built_in[index] + extra)
            assert info["waiting"][index] == is_open.sum()
