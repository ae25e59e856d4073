"""Small positions, played by hand."""

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering

import coreset_gym
from coreset_gym.clustering import agglomerative
from envs_tests.allocation.playing import check_episode, finish, make, play

LINE = [(1, 0), (2, 0), (4, 0), (17, 0), (20, 0)]  # two clusters
ENDS = [(0, 0), (20, 0)]
WAIT = 16


def begin(name="Tasks", **settings):
    env = make(name, **{"instance": LINE, "robot_starts": ENDS} | settings)
    return env, env.layout.split(env.reset(seed=0)[0])


def step(env, action):
    return env.layout.split(env.step(action)[0])


def test_the_first_observation():
    _, seen = begin()  # the arena runs from 0 to 20, so its unit is 10
    assert (seen.first, seen.backlog, seen.to_come) == (1, 1, 0)
    assert seen.robot_position.tolist() == [[-1, 0], [1, 0]]
    assert np.flatnonzero(seen.mask).tolist() == [0, 1, WAIT]
    assert seen.slot_count[:3].tolist() == [3, 2, 0]
    np.testing.assert_allclose(seen.slot_position[:2, 0], [7 / 30 - 1, 0.85], 1e-6)
    np.testing.assert_allclose(seen.slot_entry[:2, 0], [-0.9, 0.7])
    np.testing.assert_allclose(seen.slot_distance[:2], [0.1, 1.7])
    np.testing.assert_allclose(seen.slot_lead[:2], [1.8, -1.4])
    np.testing.assert_allclose(seen.slot_spread[:2], [np.std([1, 2, 4]) / 10, 0.15], 1e-6)


def test_the_chooser_comes_first_and_sees_the_other_on_its_way():
    env, _ = begin(max_speed=2)
    step(env, 1)  # robot 0 sets off for (17, 0)
    seen = step(env, 0)  # robot 1 takes (4, 0), and is there after 8
    assert (seen.first, seen.time) == (0, pytest.approx(1.6))
    np.testing.assert_allclose(seen.robot_position[:, 0], [-0.6, 0.6])
    np.testing.assert_allclose(seen.robot_goal[:, 0], [-0.6, 0.7])
    np.testing.assert_allclose(seen.robot_time_until_free, [0, 0.1])
    np.testing.assert_allclose(seen.robot_distance, [1.6, 1.6])
    np.testing.assert_allclose(seen.slot_wait[:2], 1.6)


def test_a_whole_cluster_is_served_in_the_shortest_order():
    env, _ = begin(commit="cluster", robot_starts=[(1.9, 0), (20, 0)], return_home=True)
    env.step(0)
    *_, terminated, _, info = env.step(1)
    assert terminated
    assert env.routes == [[0, 1, 2], [4, 3]]
    assert (info["total_distance"], info["makespan"]) == pytest.approx((12, 6))
    assert env.step(0)[1:3] == (0, True)


def test_the_last_robot_cannot_wait_and_an_illegal_action_is_counted():
    env, _ = begin()
    assert step(env, WAIT).mask[WAIT] == 0
    *_, info = env.step(WAIT)
    assert info["illegal_actions"] == 1
    assert env.routes == [[], [2]]


def test_too_few_slots_show_the_nearest_tasks():
    env, seen = begin(compressor="none", n_slots=2)
    np.testing.assert_allclose(seen.slot_entry[:, 0], [-0.9, -0.8])
    np.testing.assert_allclose(step(env, 0).slot_entry[:, 0], [1, 0.7])


def test_slots_are_the_clusters_of_the_clustering_package_or_of_scikit_learn():
    env = make()
    seen = env.layout.split(env.reset(seed=3)[0])
    assert np.trim_zeros(seen.slot_count).tolist() == np.bincount(agglomerative(env.tasks)).tolist()
    ours = play("self_assignment", "TaskBursts", n_clusters=6)[0]
    clusterer = AgglomerativeClustering(6, linkage="average")
    assert play("self_assignment", "TaskBursts", compressor=clusterer)[0].routes == ours.routes


def test_on_a_map_clusters_follow_paths_unless_told_otherwise():
    walls = np.zeros((30, 9))
    walls[:28, 4] = 1
    settings = {"map": walls, "instance": [(3, 0), (5, 0), (3, 6), (5, 6)], "n_clusters": 2}
    for metric, centres in (("path", [(3, 3), (5, 3)]), ("euclidean", [(4, 0), (4, 6)])):
        _, seen = begin(robot_starts=(3, 0), metric=metric, **settings)
        np.testing.assert_allclose(seen.slot_position[:2] * 3 + (4, 3), centres, atol=1e-6)


def test_a_new_task_joins_the_cluster_that_a_robot_is_serving():
    env, _ = begin("TaskStream", commit="cluster", n_new_tasks=1)
    env.step(0)
    assert env.step(1)[2]  # nobody is asked again
    assert len(env.tasks) == 6


def test_each_completion_releases_one_task_within_the_first_box():
    env, _ = play("nearest", "TaskStream", n_tasks=10)
    np.testing.assert_array_equal(env.release_times[10:], np.sort(env.visit_times)[:10])
    first, later = env.tasks[:10], env.tasks[10:]
    assert ((later >= first.min(axis=0)) & (later <= first.max(axis=0))).all()


def test_the_burst_comes_when_open_tasks_or_clusters_are_as_few_as_robots():
    env, _ = begin("TaskBursts")
    counts = []
    for _ in range(3):
        env.step(0)
        counts.append(len(env.tasks))
    assert counts == [5, 5, 10]
    assert len(begin("TaskBursts", burst_trigger="clusters")[0].tasks) == 10


def test_poisson_arrivals_come_at_their_rate_and_gather():
    env, info = play("nearest", "Dispatch")
    gaps = np.diff(env.release_times)
    assert (gaps.mean(), gaps.std()) == pytest.approx((0.4, 0.4), rel=0.1)
    assert np.histogram2d(*env.tasks.T, 10)[0].max() > 4 * 20
    assert 0.8 < info["utilisation"] < 1


@pytest.mark.parametrize("commit", ["task", "cluster"])
def test_the_last_robot_finishes_what_failed_ones_claimed(commit):
    env = make(failure_rate=100.0, commit=commit)
    info = finish(env, lambda _: 0)
    check_episode(env, info)
    assert sorted(map(len, env.routes)) == [0, 0, 0, 0, 50]
    assert 0 < info["total_distance"] - info["max_distance"] < 1


def test_robots_that_act_together_choose_among_the_slots_that_each_was_shown():
    env = coreset_gym.parallel_env(
        "Tasks", instance=LINE, robot_starts=[(0, 0), (0, 0), (21, 0)], compressor="none", n_slots=2
    )
    env.reset(seed=0)
    *_, infos = env.step({"robot_0": 1, "robot_1": 1, "robot_2": 1})
    masks = [info["action_mask"].tolist() for info in infos.values()]
    assert masks == [[0, 0, 1], [1, 1, 1], [0, 0, 1]]  # robot 1 was too late, and chooses again
    assert infos["robot_1"]["illegal_actions"] == 0
    np.testing.assert_allclose(
        env.layout.split(env.state()).robot_goal[:, 0] * 10.5 + 10.5, [0, 17, 2], atol=1e-5
    )


def test_the_choosers_own_view_is_the_central_observation():
    env = coreset_gym.aec_env("TaskStream", n_slots=4)
    env.reset(seed=0)
    for agent in env.agent_iter(40):
        np.testing.assert_array_equal(env.observe(agent), env.state())
        env.step(1)


@pytest.mark.parametrize("name", ["Tasks", "FloorPlan"])
def test_pictures_show_the_episode_advance(name):
    env = make(
        name, render_mode="rgb_array", commit="cluster", return_home=True, failure_rate=0.005
    )
    frames = []
    finish(env, lambda _: frames.append(env.render()) or 0)
    inked = [(np.ptp(frame, axis=2) > 100).sum() for frame in (frames[0], env.render())]
    assert inked[1] > 3 * inked[0] > 0


@pytest.mark.parametrize("baseline", ["agglomerative", "kmeans", "kmeans_threshold"])
def test_tasks_that_trickle_in_do_not_all_join_one_robots_cluster(baseline):
    _, info = play(baseline, arrivals="poisson", n_tasks=100)
    assert info["balance_index"] > 0.7


def test_two_robots_that_are_equally_far_on_a_map_have_no_lead():
    starts = [(7, 3), (3, 7)]
    env = coreset_gym.parallel_env(
        "Tasks",
        map=np.zeros((40, 40)),
        instance=[(n, n) for n in range(9, 39)],
        robot_starts=starts,
    )
    for view in env.reset(seed=0)[0].values():
        seen = env.layout.split(view)
        assert seen.slot_count.sum() == 30
        assert not seen.slot_lead.any()
