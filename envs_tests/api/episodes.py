"""Every interface behind one way to play it."""

import gymnasium as gym
import numpy as np
import pettingzoo

import coreset_gym
from envs_tests.scenarios import SMALL


def _sb3(env_id, **settings):
    from coreset_train import make_vec_env

    return make_vec_env(env_id, 2, **settings)


MAKERS = {
    "single": gym.make,
    "vector": lambda env_id, **settings: gym.make_vec(env_id, 2, threads=2, **settings),
    "team batch": lambda env_id, **settings: coreset_gym.make_team_vec(env_id, 2, **settings),
    "parallel": coreset_gym.parallel_env,
    "aec": coreset_gym.aec_env,
    "sb3": _sb3,
}


def begin(env_id, interface, seed):
    """An environment some way into a seed's episodes."""
    env = MAKERS[interface](env_id, **SMALL[env_id])
    if interface == "sb3":
        env.seed(seed)
        env.reset()
    else:
        env.reset(seed=seed)
    play(env, 4)
    return env


def play(env, n_steps=90):
    """All that some random steps return, across the ends of episodes."""
    rng = np.random.default_rng(0)

    def draw(space, *batch):
        if space.dtype == np.float32:
            return rng.uniform(-1, 1, batch + space.shape).astype(np.float32)
        return rng.integers(env.unwrapped.worlds.action_space.n, size=batch + space.shape)

    outcomes = []
    for _ in range(n_steps):
        if isinstance(env, pettingzoo.AECEnv):
            outcome, agent = env.last(), env.agent_selection
            env.step(None if any(outcome[2:4]) else draw(env.action_space(agent)))
            ended = not env.agents
        elif isinstance(env, pettingzoo.ParallelEnv):
            outcome = env.step({agent: draw(env.action_space(agent)) for agent in env.agents})
            ended = not env.agents
        else:
            rows = [env.num_envs] if hasattr(env, "step_async") else []
            outcome = env.step(draw(env.action_space, *rows))
            for info in outcome[-1] if rows else []:
                info.get("episode", {}).pop("t", None)  # SB3's wall clock
            ended = isinstance(env, gym.Env) and any(outcome[2:4])
        outcomes += [outcome, env.reset()] if ended else [outcome]
    return outcomes


def play_elsewhere(env_id, interface, seed, copy, snapshot):
    """For another process: go on from a seed, from a copy, and from any snapshot."""
    twins = [begin(env_id, interface, seed), copy]
    if snapshot is not None:
        twins.append(begin(env_id, interface, seed + 100))
        twins[-1].unwrapped.restore(snapshot)
    return [play(twin) for twin in twins]
