"""A training run: learning within a budget, validating on the way, and keeping the best."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from coreset_baselines import Contender, evaluate
from coreset_baselines.evaluation.contenders import as_contender, scenario_of
from coreset_gym.core.checks import require_count
from coreset_gym.core.settings import anchored
from coreset_gym.registry import find_spec
from coreset_train import runs
from coreset_train.agents import Agent
from coreset_train.learner import Learner
from coreset_train.recipes import recipe_for

DEFAULT_MINUTES = 2.0
MAX_SEED = 2**20
# Row i of a batch takes seed + i, so these lie far from each other and from any that users try.
_VALIDATION_SEED, _TRAINING_SEED, _SEED_SPACING = 2**61, 2**62, 2**41
_VALIDATIONS = 10
_FIRST_VALIDATION = 4  # rollouts: a raw agent may wait so often that its episodes drag on
_CHECKPOINT_SECONDS = 5


def train(
    env: str | EnvSpec,
    out: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    recipe: Mapping[str, Any] | None = None,
    resume: bool = False,
    device: str = "cpu",
    command: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> runs.Progress:
    """Train a set policy by the scenario's recipe, and leave the best weights in `out`.

    With `resume`, go on with the run in `out`: to the end of its budget, or for other `minutes`
    or `steps` more.
    """
    spec, folder = find_spec(env), Path(out)
    budget = _budget(minutes, steps)
    settings = {key: anchored(key, value) for key, value in (settings or {}).items()}
    given = {"env": spec.id, "seed": seed, "settings": settings, "recipe": recipe or {}}
    if resume:
        plan = _resumed_plan(folder, given)
    else:
        runs.require_unused(folder)
        whole = recipe_for(scenario_of(spec), **(recipe or {})).model_dump()
        first = budget or ("seconds", 60 * DEFAULT_MINUTES)
        plan = given | {"seed": seed or 0, "recipe": whole, "budget": first, "command": command}
    if not 0 <= plan["seed"] < MAX_SEED:
        raise ValueError(f"A training seed must be from 0 to {MAX_SEED - 1}, not {plan['seed']}.")

    parameters, state = None, runs.Progress(*plan["budget"])
    if resume and (folder / runs.CHECKPOINT).exists():
        parameters, state = runs.load_checkpoint(folder)
    # The command that began a run, given again, finishes it.
    finishes = state.share < 1 and budget == tuple(plan["budget"])
    if resume and budget and not finishes:
        state.unit, state.budget = budget[0], getattr(state, budget[0]) + budget[1]
    run = _Run(spec, plan, state, folder, _checked_device(device))
    if parameters:
        run.learner.model.set_parameters(parameters)
    if not resume:
        runs.write_plan(folder, plan)
    run.go(progress)
    return state


def _budget(minutes: float | None, steps: int | None) -> tuple[str, float] | None:
    if minutes is not None and steps is not None:
        raise ValueError("Give minutes or steps, not both.")
    if steps is not None:
        require_count("steps", steps)
        return "steps", steps
    if minutes is not None and not 0 < minutes < float("inf"):
        raise ValueError(f"minutes must be a positive number, not {minutes}.")
    return None if minutes is None else ("seconds", 60 * minutes)


def _checked_device(device: str) -> str:
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"The device {device!r} cannot be used: {error!s:.200}") from None
    return device


def _resumed_plan(folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """The stored plan, provided that nothing given now contradicts it."""
    plan, now = runs.read_plan(folder), runs.as_json(given)
    before = {"env": plan["env"], "seed": plan["seed"], **plan["settings"], **plan["recipe"]}
    asked = {"env": now["env"], "seed": now["seed"], **now["settings"], **now["recipe"]}
    for key, value in asked.items():
        if value is not None and value != before.get(key):
            was = f"{before[key]!r:.60}" if key in before else "unset"
            raise ValueError(
                f"The run in {folder} has {key} {was}; it cannot resume with {value!r:.60}."
            )
    return plan | {"settings": {**plan["settings"], **given["settings"]}}


class _Run:
    def __init__(
        self, spec: EnvSpec, plan: dict[str, Any], state: runs.Progress, folder: Path, device: str
    ) -> None:
        scenario = scenario_of(spec)
        config = scenario(**plan["settings"])
        self.spec, self.state, self.folder = spec, state, folder
        self.recipe = recipe = recipe_for(scenario, **plan["recipe"])
        for rival in recipe.rivals:
            as_contender(rival, scenario)
        seen, held_out = config.split_settings()
        self.settings = {**plan["settings"], **seen}
        for key, most in {"n_clients": recipe.max_clients, "n_tasks": recipe.max_tasks}.items():
            if getattr(config, key, 0) > most:
                self.settings[key] = most
        seed = _TRAINING_SEED + _SEED_SPACING * plan["seed"] + state.steps
        chosen = {key: value for key, value in self.settings.items() if key in config.view_settings}
        self.view = chosen or recipe.view
        self.learner = Learner(spec, self.settings | self.view, recipe, seed, device)
        self.learner.model.num_timesteps = state.steps
        card = {
            "family": scenario.family,
            "network": self.learner.network.shape,
            "algorithm": recipe.algorithm,
            "team": recipe.team,
            "view_settings": self.view,
            "held_out": held_out,
            "recording": config.recording(),
            **{key: plan[key] for key in ("env", "settings", "seed", "command")},
        }
        self.agent = Agent(self.learner.network, runs.as_json(card))

    def go(self, progress: Callable[[float], None]) -> None:
        log = Logger(None, [TensorBoardOutputFormat(str(self.folder / "tensorboard"))])
        self.learner.model.set_logger(log)
        if not self.state.curve:
            self._save_checkpoint()
            self.agent.save(self.folder)
            self.state.rivals = {name: self._cost(name) for name in self.recipe.rivals}
        try:
            self._learn(progress, log)
        finally:
            self._save_checkpoint()
            log.close()

    def _learn(self, progress: Callable[[float], None], log: Logger) -> None:
        state, origin = self.state, time.perf_counter() - self.state.seconds
        saved_at = rested_at = state.seconds
        mark, rollouts = int(state.share * _VALIDATIONS), 0
        while state.share < 1:
            state.steps += self.learner.learn(state)
            state.seconds = time.perf_counter() - origin
            rollouts += 1
            is_due = int(state.share * _VALIDATIONS) > mark and rollouts >= _FIRST_VALIDATION
            if state.share == 1 or (
                is_due and (state.unit == "steps" or state.seconds > rested_at)
            ):
                self._validate(log)
                mark = int(state.share * _VALIDATIONS)
                # Under a clock, validation may take a tenth of the time.
                rested_at = state.seconds + 10 * (time.perf_counter() - origin - state.seconds)
            log.dump(state.steps)
            if state.seconds > saved_at + _CHECKPOINT_SECONDS:
                self._save_checkpoint()
                saved_at = state.seconds
            progress(state.share)

    def _validate(self, log: Logger) -> None:
        state, cost = self.state, self._cost(Contender("agent", self.agent.policy, self.view))
        state.curve.append({"steps": state.steps, "seconds": round(state.seconds, 1), "cost": cost})
        for name, value in {"agent": cost, **state.rivals}.items():
            log.record(f"cost/{name}", value)
        if state.best_cost is None or cost <= state.best_cost:
            state.best_cost = cost
            Agent(self.agent.network, {**self.agent.card, **state.curve[-1]}).save(self.folder)
            self._save_checkpoint()
        runs.draw_curve(self.folder, self.spec.name, state)

    def _cost(self, policy: Any) -> float:
        episodes = self.recipe.validation_episodes
        (result,) = evaluate(self.spec, [policy], episodes, _VALIDATION_SEED, self.settings)
        if result.error:
            raise ValueError(f"Validating {result.policy} failed: {result.error}")
        own = result.metrics.get("return")  # under a user's reward, that is what to improve
        return -own.mean if own else result.metrics["cost"].mean

    def _save_checkpoint(self) -> None:
        runs.save_checkpoint(self.folder, self.learner.model.get_parameters(), self.state)
