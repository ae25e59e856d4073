"""A round: one batch with random settings, played through a random interface."""

import warnings
from unittest import mock

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

import coreset_gym
from envs_tests.allocation.playing import draw_settings
from envs_tests.soak import allocation, coverage
from envs_tests.soak.referee import require

FAMILIES = {
    "coverage": (coverage.draw, coverage.CoverageReferee),
    "allocation": (allocation.draw, allocation.new_referee),
}
INTERFACES = {"autoreset_mode": list(AutoresetMode), "threads": [1] * 7 + [2, 3]}


def play_round(family, seed, number, n_worlds, length):
    """Returns the count of steps or episodes that were checked. The arguments fix all of them."""
    draw, new_referee = FAMILIES[family]
    rng = np.random.default_rng([seed, number])
    name, settings = draw(rng, number)
    settings |= draw_settings(rng, INTERFACES)
    make = coreset_gym.make_team_vec if rng.random() < 0.2 else gym.make_vec
    if rng.random() < 0.03:  # a limit may creep
        n_worlds, length = n_worlds // 32 + 1, length * 8
    settings = {"num_envs": n_worlds} | settings
    try:
        with warnings.catch_warnings(action="ignore"):
            env = make(f"CoresetGym/{name}-v0", **settings)
            referee = new_referee(env.worlds, rng)
            _play(env, referee, rng, length)
    except Exception as error:
        # The search for a first placement within link_range is known to be incomplete.
        if str(error).startswith("The limits conflict") and "link_range" in str(error):
            return 0
        error.add_note(f"In {make.__name__}({name!r}) with {settings}")
        raise
    return referee.count


def _play(env, referee, rng, length):
    """The referee sits below the autoreset, where it also sees the last state of an episode."""
    advance, space = env.worlds.advance, env.layout.space()

    def in_bounds(observations):
        fine = (space.low <= observations) & (observations <= space.high)
        require(fine, "an observation out of bounds")
        return observations

    def watched(orders, actions):
        observations = in_bounds(advance(orders, actions))
        referee.watch(orders, env.layout.split(np.asfortranarray(observations)))
        return observations

    with mock.patch.object(env.worlds, "advance", watched):
        env.reset(seed=int(rng.integers(2**63)))
        step, interruption = 0, rng.integers(30)
        while not referee.has_seen_enough(step, length):
            observations, _, terminated, truncated, _ = env.step(referee.actions(env, step))
            if observations.ndim == 3:
                in_bounds(observations)
            rows = (terminated | truncated) & (env.autoreset_mode is AutoresetMode.DISABLED)
            if step == interruption:
                rows |= rng.random(env.num_envs) < 0.3
            if rows.any():
                env.reset(options={"reset_mask": rows})
            step += 1
    referee.conclude()
