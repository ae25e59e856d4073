"""What robots tell each other, and what their views make of it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import coreset_gym

SIDE, STEPS = 100, 8
SCALE = SIDE / 2


def team(paths, robots, **settings):
    """A batch of one on recorded clients. `paths` is (frames, clients, 2), NaN while absent."""
    time, who = np.nonzero(~np.isnan(paths[..., 0]))
    given = {"sensing_range": 10, "comm_range": 30, "n_neighbours": 7, "view_size": 24}
    return coreset_gym.make_team_vec(
        "Trace",
        trace=np.c_[time, who, paths[time, who]],
        arena=(SIDE, SIDE),
        origin=(0, 0),
        max_speed=3,
        horizon=len(paths) - 1,
        n_robots=len(robots),
        robot_starts=np.asarray(robots, float).tolist(),
        **given | settings,
    )


def standing(clients):
    return np.tile(np.asarray(clients, float), (STEPS + 1, 1, 1))


def play(envs, actions=None):
    """Yield the views after the reset and after each step, split, with positions on the floor."""
    views, _ = envs.reset(seed=0)
    for action in [None, *(np.zeros(STEPS) if actions is None else actions)]:
        if action is not None:
            views, *_ = envs.step(np.broadcast_to(action, envs.action_space.shape))
        assert views in envs.observation_space
        seen = envs.view_layout.split(views[0])
        seen["clients"] = (seen.slot_position + seen.viewpoint[:, None] + 1) * SCALE
        seen["weights"] = seen.slot_share * (10.0 ** seen.log_known[:, None] - 1)
        yield seen


@pytest.mark.parametrize("seed", range(12))
def test_nothing_reaches_a_view_faster_than_sensing_and_hops_allow(seed):
    """Twin worlds differ in a few clients, who appear and leave. SciPy says who may know."""
    rng = np.random.default_rng(seed)
    robots, actions = rng.uniform(10, 90, (12, 2)), rng.uniform(-1, 1, (STEPS, 12, 2))
    paths = rng.uniform(12, 88, (40, 2)) + rng.uniform(-1, 1, (STEPS + 1, 40, 2)).cumsum(axis=0)
    extra = standing(robots[0] + rng.uniform(-3, 3, (3, 2)))
    extra[: seed % 3] = extra[5:] = np.nan
    kind, loss = ("coreset", "uniform")[seed % 2], 0.3 * (seed > 7)
    settings = {"message_size": 3, "message_kind": kind, "comm_loss": loss}
    one = team(paths, robots, **settings)
    other = team(np.concatenate([paths, extra], axis=1), robots, **settings)
    may_know, differed = np.zeros(12, bool), np.zeros(12, bool)
    twins = zip(play(one, actions), play(other, actions), strict=True)
    for step, (first, second) in enumerate(twins):
        places = one.robots[0]
        may_know = (cdist(places, places) <= 30) @ may_know
        may_know |= (cdist(places, extra[step]) <= 10).any(axis=1)
        for name in first:
            differs = (first[name] != second[name]).reshape(12, -1).any(axis=1)
            assert not (differs & ~may_know).any(), (step, name)
            differed |= differs
    assert differed[0]


def test_news_travels_one_hop_a_step_and_shows_its_age():
    chain = [(10 + 20 * link, 50) for link in range(5)]
    for step, seen in enumerate(play(team(standing([(5, 50)]), chain))):
        knows = np.arange(5) <= step
        np.testing.assert_array_equal(seen.slot_present.sum(axis=1), knows)
        np.testing.assert_allclose(seen.slot_age[:, 0] * 100, np.arange(5) * knows, atol=1e-5)
        np.testing.assert_allclose(seen.clients[knows, 0] - (5, 50), 0, atol=1e-4)
        known = np.arange(8) * (np.arange(8) <= min(step, 4))
        np.testing.assert_allclose(seen.robot_age[0] * 100, known, atol=1e-5)
        np.testing.assert_allclose(seen.robot_position[0, :, 0] * SCALE, 20 * known, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_client_heard_of_by_two_ways_counts_once(seed):
    """The robots stand so close that discs overlap and reports arrive by many routes."""
    rng = np.random.default_rng(seed)
    robots, clients = rng.uniform(30, 70, (8, 2)), rng.uniform(20, 80, (60, 2))
    envs = team(standing(clients), robots, comm_range=35, message_size=60, view_size=60)
    *_, seen = play(envs)
    sensed = cdist(robots, clients) <= 10
    assert sensed.sum(axis=0).max() > 1
    for places, weights in zip(seen.clients, seen.weights, strict=True):
        counts = weights @ (cdist(places, clients) < 1e-3)
        np.testing.assert_allclose(counts, sensed.any(axis=0), atol=1e-4)


@pytest.mark.parametrize("kind", ["coreset", "uniform"])
def test_a_group_that_two_robots_report_keeps_its_weight(kind):
    group = np.random.default_rng(0).uniform(47, 53, (200, 2))
    robots = [(46, 50), (54, 50), (50, 75)]
    *_, seen = play(team(standing(group), robots, message_size=4, message_kind=kind))
    np.testing.assert_allclose(seen.weights.sum(axis=1), 200, rtol=1e-5)
    assert seen.slot_present.sum(axis=1).tolist() == [24, 24, 4]


def test_a_client_who_walks_from_one_robot_to_another_never_counts_twice():
    path = np.linspace((42, 50), (58, 50), STEPS + 1)[:, None]
    counts = [seen.weights.sum(axis=1) for seen in play(team(path, [(39.5, 50), (59.5, 50)]))]
    assert np.max(counts) == pytest.approx(1)


def test_points_sent_counts_each_broadcast():
    clients = [(10 + i, 50) for i in range(5)] + [(30, 50), (90, 90)]
    envs = team(standing(clients), [(10, 50), (30, 50), (90, 90)], message_size=3)
    list(play(envs))
    own = 3 + 1  # nobody listens to the third robot; from the second step on, two relay each other
    assert envs.worlds.readings["points_sent"][0] == own + 2 * own * (STEPS - 1)


def scouts(**settings):
    envs = coreset_gym.make_team_vec("Scouts", 4, n_clients=150, **settings)
    envs.reset(seed=0)
    return envs


def moves(envs, seed):
    return np.random.default_rng(seed).uniform(-1, 1, envs.action_space.shape)


@pytest.mark.parametrize("n_neighbours", [3, 9])
def test_neighbours_are_the_nearest_in_range(n_neighbours):
    envs = scouts(comm_range=10, n_neighbours=n_neighbours)
    envs.step(moves(envs, 0))
    for places, found in zip(envs.robots, envs.neighbours(), strict=True):
        for ways, own in zip(cdist(places, places), found.tolist(), strict=True):
            near = [mate for mate in ways.argsort()[1:] if ways[mate] <= 10]
            assert own == (near + [-1] * n_neighbours)[:n_neighbours]


def test_the_same_messages_are_lost_under_any_policy():
    one, other = (scouts(comm_range=500, comm_loss=0.3) for _ in range(2))
    heard = []
    for step in range(40):
        one.step(moves(one, step))
        other.step(-moves(other, step))
        heard.append(np.sort(one.neighbours()))
        np.testing.assert_array_equal(heard[-1], np.sort(other.neighbours()))
    assert np.mean(np.array(heard) < 0) == pytest.approx(0.3, abs=0.02)
    assert (heard[0] != heard[1]).any()


def test_with_every_message_lost_a_view_holds_what_is_sensed():
    deaf, plain = scouts(comm_loss=1), scouts(comm_range=None)
    for step in range(10):
        first, second = (e.view_layout.split(e.step(moves(e, step))[0]) for e in (deaf, plain))
    assert first.slot_present.any()
    assert (deaf.neighbours() == -1).all()
    for name in second.keys() - {"robots", "slots"}:
        np.testing.assert_array_equal(first[name], second[name], name)


def test_a_snapshot_keeps_what_robots_know_and_a_reset_clears_it():
    envs = scouts(comm_loss=0.5, message_kind="uniform", sensing_range=40)
    start, _ = envs.reset(seed=0)
    for step in range(5):
        envs.step(moves(envs, step))
    snapshot, ahead = envs.snapshot(), envs.step(moves(envs, 5))[0]
    assert envs.view_layout.split(ahead).slot_age.max() > 0.015
    np.testing.assert_array_equal(envs.reset(seed=0)[0], start)
    envs.restore(snapshot)
    np.testing.assert_array_equal(envs.step(moves(envs, 5))[0], ahead)


def test_a_large_team_senses_through_a_grid_what_brute_force_finds():
    envs = coreset_gym.make_team_vec("Scouts", n_clients=150, n_robots=40, comm_loss=1)
    envs.reset(seed=0)
    assert envs.view_layout.size == scouts().view_layout.size
    for _ in range(30):
        views = envs.step(moves(envs, 0))[0][0]
    seen, robots = envs.view_layout.split(views), envs.robots[0]
    counts = (cdist(robots, envs.clients[0]) <= 20).sum(axis=1)
    assert counts.max() > 0
    np.testing.assert_allclose(10.0**seen.log_known - 1, counts, rtol=1e-5)
    ways = np.sort(cdist(robots, robots))[:, :8]
    found = np.linalg.norm(seen.robot_position, axis=2) * 100
    np.testing.assert_allclose(found, ways * (ways <= 20), atol=1e-4)


def test_messages_too_large_to_hold_are_refused():
    with pytest.raises(ValueError, match="Lower n_neighbours or message_size"):
        coreset_gym.make_team_vec("Swarm", n_neighbours=1_000, message_size=4_000)


# The sums of 40 rewards and of their views.
PINNED = {"Scouts": (-5.83818433, 15077.7541), "Swarm": (-1.05760176, 294557.647)}


@pytest.mark.parametrize("name", PINNED)
def test_seed_zero_plays_its_recorded_episode(name):
    envs = coreset_gym.make_team_vec(name, **{"n_clients": 5_000} if name == "Swarm" else {})
    envs.reset(seed=0)
    sums, shape = np.zeros(2), envs.action_space.shape
    for step in range(40):
        action = np.cos(step // 10 + np.arange(np.prod(shape))).round(2).reshape(shape)
        views, rewards, *_ = envs.step(action)
        sums += rewards[0], views.sum(dtype=float)
    assert sums == pytest.approx(PINNED[name], rel=1e-7)
