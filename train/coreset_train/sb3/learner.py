"""One round of learning at a time: cloning a teacher first, then reinforcement."""

import functools
import math
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, PPO, SAC
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper

from coreset_baselines.allocation.teacher import Teacher
from coreset_baselines.evaluation.contenders import as_contender
from coreset_gym.core.worlds import KEEP, STEP
from coreset_train.recipes import Recipe
from coreset_train.runs import Progress
from coreset_train.sb3.dagger import Dagger
from coreset_train.sb3.events import EventWriter
from coreset_train.sb3.policies import MaskableSetPolicy, SetPolicy, SetSacPolicy, acting_network
from coreset_train.sb3.vec_env import NativeVecEnv, make_vec_env

_MIN_CLONING_STEPS = 50_000
_MAX_FEATURES = 60_000  # in one step of all worlds, so that wide views still get many rollouts
_MAX_STAGGER = 256
_MAX_REWARD = 10  # once scaled, so that a penalty such as Routing's does not swamp the values


class Learner:
    def __init__(
        self, spec: EnvSpec, settings: Mapping[str, Any], recipe: Recipe, seed: int, device: str
    ) -> None:
        # Freeing one large block teaches glibc to reuse memory for tensors, and not map it anew.
        np.empty(31 << 20, np.uint8)
        venv = make_vec_env(spec, recipe.n_envs, team=recipe.team, **settings)
        if recipe.n_envs > (n_envs := max(_MAX_FEATURES // venv.layout.size, 1)):
            recipe = recipe.model_copy(update={"n_envs": n_envs})
            venv = make_vec_env(spec, n_envs, team=recipe.team, **settings)
        self.recipe = recipe
        self._env = _TrainingEnv(venv, recipe.reward_scale, seed)
        self.model = _new_model(self._env, recipe, seed % (2**31 - 1), device)
        venv.seed(seed)
        self.network = acting_network(self.model.policy)
        self._reinforce = self.model.train
        self._dagger = _new_dagger(recipe, venv, seed)

    def open_log(self, folder: Path) -> Logger:
        """A log for TensorBoard, in which SB3 records its own figures too."""
        self.model.set_logger(log := Logger(None, [EventWriter(folder)]))
        return log

    def learn(self, progress: Progress) -> int:
        """Play one rollout and learn from it. Returns the world-steps."""
        recipe, model, share, dagger = self.recipe, self.model, progress.share, self._dagger
        cloned = 1.0
        if dagger and progress.cloned_at is None:
            # On a small budget, cloning takes more than its share: it learns far faster.
            cloned = max(share, min(share / recipe.cloning, progress.steps / _MIN_CLONING_STEPS))
        if dagger and cloned < 1:
            rate = recipe.cloning_rate * (1 - 0.95 * cloned)
            model.train = functools.partial(dagger.fit, model, rate, recipe.cloning_epochs)
            self._env.dagger = dagger
        else:
            progress.cloned_at = min(share, 1 if progress.cloned_at is None else progress.cloned_at)
            peak = recipe.learning_rate if dagger or recipe.init else recipe.scratch_rate
            rate = peak * (1 - share) / (1 - progress.cloned_at)
            model.train, self._env.dagger = self._reinforce, None
        model.lr_schedule = lambda _: rate
        model.learn(recipe.n_steps * model.n_envs, log_interval=None, reset_num_timesteps=False)
        return recipe.n_steps * recipe.n_envs


class _TrainingEnv(VecEnvWrapper):
    """Staggers the episodes, scales the rewards, and has each step labelled while cloning."""

    venv: NativeVecEnv

    def __init__(self, venv: NativeVecEnv, reward_scale: float, seed: int) -> None:
        super().__init__(venv)
        self.reward_scale = reward_scale
        self.dagger: Dagger | None = None
        self._rng = np.random.default_rng(seed)

    def reset(self) -> np.ndarray:
        """Start each world at another point of its episode, so that every rollout is a mix."""
        self.venv.reset()
        worlds = self.venv.worlds
        horizon = getattr(worlds.config, "horizon", 1)
        delays = self._rng.integers(min(horizon, _MAX_STAGGER), size=worlds.n_worlds)
        for step in range(delays.max()):
            worlds.advance(np.where(step < delays, STEP, KEEP).astype(np.int8), worlds.idle_actions)
        return self.venv.batch.observe().reshape(self.num_envs, -1)

    def step_async(self, actions: np.ndarray) -> None:
        if self.dagger:
            self.dagger.label(actions)
        super().step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        return (
            observations,
            (rewards * self.reward_scale).clip(-_MAX_REWARD, _MAX_REWARD),
            dones,
            infos,
        )


def _new_dagger(recipe: Recipe, venv: NativeVecEnv, seed: int) -> Dagger | None:
    worlds = venv.worlds
    if not recipe.teacher or not recipe.cloning or recipe.algorithm == "sac":
        return None
    # A teacher knows no reward but the cost, and where robots take turns it advises only one.
    if worlds.config.reward or (recipe.team and worlds.takes_turns):
        return None
    as_contender(recipe.teacher, type(worlds.config))  # a wrong name is an error
    try:
        teacher = _new_teacher(recipe.teacher, venv, seed)
    except ValueError as error:
        warnings.warn(f"The run learns by reinforcement alone. {error}", stacklevel=1)
        return None
    venv.batch.reset(seed=seed)  # what the teacher draws here carries over into the run
    teacher()  # compiles it before any clock starts
    return Dagger(teacher)


def _new_teacher(name: str, venv: NativeVecEnv, seed: int) -> Callable[[], np.ndarray]:
    worlds = venv.worlds
    act: Callable[[np.ndarray], np.ndarray]
    if name == "planner":
        planner = Teacher(worlds.problem, worlds.n_worlds, Teacher.Options(iterations=None), seed)
        planner.watch(worlds.state)
        act = planner.act
    else:
        act = as_contender(name, type(worlds.config)).policy(venv, seed)
    return lambda: act(worlds.observe())


def _new_model(env: _TrainingEnv, recipe: Recipe, seed: int, device: str) -> Any:
    if env.venv.worlds.takes_turns and recipe.algorithm != "ppo":
        raise ValueError(f"Allocation needs masks, which ppo has and {recipe.algorithm} has not.")
    looks: dict[str, Any] = {"layout": env.venv.layout, "senses": ["viewpoint"] * recipe.oriented}
    common: dict[str, Any] = {"gamma": recipe.gamma, "seed": seed, "device": device}
    if recipe.algorithm == "sac":
        size = max(env.num_envs, 50_000_000 // env.venv.layout.size)
        return SAC(
            SetSacPolicy, env, buffer_size=size, ent_coef=1e-3, policy_kwargs=looks, **common
        )
    common |= recipe.model_dump(include={"n_steps", "gae_lambda", "ent_coef"})
    batches: dict[str, Any] = recipe.model_dump(include={"batch_size", "n_epochs"})
    if env.venv.worlds.takes_turns:
        return MaskablePPO(MaskableSetPolicy, env, policy_kwargs=looks, **common, **batches)
    looks["log_std_init"] = math.log(recipe.noise)
    if recipe.algorithm == "a2c":
        common |= {"use_rms_prop": False, "normalize_advantage": True}
        return A2C(SetPolicy, env, policy_kwargs=looks, **common)
    return PPO(SetPolicy, env, policy_kwargs=looks, **common, **batches)
