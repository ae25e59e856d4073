"""One round of learning at a time: cloning a teacher first, then reinforcement."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.envs.registration import EnvSpec
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, PPO, SAC
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper
from torch import Tensor

from coreset_baselines.allocation.guide import Guide
from coreset_baselines.evaluation.contenders import as_contender
from coreset_gym.core.worlds import KEEP, STEP
from coreset_train.networks.parts import FAR
from coreset_train.policies import MaskableSetPolicy, SetPolicy, SetSacPolicy, acting_network
from coreset_train.recipes import Recipe
from coreset_train.runs import Progress
from coreset_train.vec_env import NativeVecEnv, make_vec_env

_SYLLABUS = 16  # rollouts whose lessons are kept
_CLONING_BATCH = 128
_MIN_CLONING_STEPS = 50_000
_MAX_FEATURES = 60_000  # in one step of all worlds, so that wide views still get many rollouts
_MAX_STAGGER = 256


class _Classroom(VecEnvWrapper):
    """Scales rewards, and while there is a teacher, notes what it would have done."""

    venv: NativeVecEnv

    def __init__(self, venv: NativeVecEnv, reward_scale: float, seed: int) -> None:
        super().__init__(venv)
        self.reward_scale = reward_scale
        self.teacher: Any = None
        self.lessons: list[np.ndarray] = []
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
        if self.teacher is not None:
            self.lessons.append(self.teacher(self.venv.worlds.observe()).reshape(actions.shape))
        super().step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards * self.reward_scale, dones, infos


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
        self.classroom = _Classroom(venv, recipe.reward_scale, seed)
        self.model = _new_model(self.classroom, recipe, seed % (2**31 - 1), device)
        self.model.set_logger(Logger(None, []))
        venv.seed(seed)
        self.network = acting_network(self.model.policy)
        self._reinforce = self.model.train
        self._syllabus: deque[list[Tensor]] = deque(maxlen=_SYLLABUS)
        self._teacher = None
        # A teacher minimises the cost, which is of no use under another reward.
        if (
            recipe.teacher
            and recipe.cloning
            and recipe.algorithm != "sac"
            and not settings.get("reward")
        ):
            self._teacher = _hire(recipe.teacher, venv, seed)
            venv.batch.reset(seed=seed)  # what the teacher draws here carries over into the run
            self._teacher(venv.worlds.observe())  # compiles it before any clock starts

    def learn(self, progress: Progress) -> int:
        """Play one rollout and learn from it. Returns the world-steps."""
        recipe, model, share = self.recipe, self.model, progress.share
        taught = 1.0
        if self._teacher and progress.cloned_at is None:
            # On a small budget, cloning takes more than its share: it learns far faster.
            taught = max(share, min(share / recipe.cloning, progress.steps / _MIN_CLONING_STEPS))
        if taught < 1:
            rate = recipe.cloning_rate * (1 - 0.95 * taught)
            self.classroom.teacher, model.train = self._teacher, lambda: self._clone(rate)
        else:
            progress.cloned_at = min(share, 1 if progress.cloned_at is None else progress.cloned_at)
            peak = recipe.learning_rate if self._teacher or recipe.init else recipe.scratch_rate
            rate = peak * (1 - share) / (1 - progress.cloned_at)
            self.classroom.teacher, model.train = None, self._reinforce
        model.lr_schedule = lambda _: rate
        model.learn(recipe.n_steps * model.n_envs, log_interval=None, reset_num_timesteps=False)
        return recipe.n_steps * recipe.n_envs

    def _clone(self, rate: float) -> None:
        """Fit the teacher's actions in the states that the student reached, and its values."""
        policy, buffer = self.model.policy, self.model.rollout_buffer
        fresh = buffer.observations, self.classroom.lessons, buffer.returns
        self._syllabus.append([torch.tensor(np.asarray(each)).flatten(0, 1) for each in fresh])
        self.classroom.lessons.clear()
        observations, lessons, returns = (
            torch.cat(each).to(policy.device) for each in zip(*self._syllabus, strict=True)
        )
        for group in policy.optimizer.param_groups:
            group["lr"] = rate
        for _ in range(self.recipe.cloning_epochs):
            for rows in torch.randperm(len(returns))[: buffer.returns.size].split(_CLONING_BATCH):
                actions, values = policy.mlp_extractor(observations[rows])
                error = self._error(actions, lessons[rows], observations[rows])
                policy.optimizer.zero_grad()
                (error + 0.2 * (values[:, 0] - returns[rows]).square().mean()).backward()
                torch.nn.utils.clip_grad_norm_(policy.parameters(), 1.0, foreach=True)
                policy.optimizer.step()

    def _error(self, outputs: Tensor, lessons: Tensor, observations: Tensor) -> Tensor:
        if lessons.is_floating_point():
            return (outputs - lessons).square().mean()
        mask = self.classroom.venv.layout.split(observations).mask
        return torch.nn.functional.cross_entropy(outputs + FAR * (mask - 1), lessons)


def _hire(teacher: str, venv: NativeVecEnv, seed: int) -> Any:
    if teacher == "planner" and venv.worlds.takes_turns:
        worlds = venv.worlds
        guide = Guide(worlds.problem, worlds.n_worlds, Guide.Options(iterations=None), seed)
        guide.watch(worlds.state)
        return guide.act
    return as_contender(teacher, type(venv.worlds.config)).policy(venv, seed)


def _new_model(env: _Classroom, recipe: Recipe, seed: int, device: str) -> Any:
    looks: dict[str, Any] = {"layout": env.venv.layout}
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
