"""A run under way: learning within a budget, validating on the way, and keeping the best."""

import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from coreset_baselines import evaluate
from coreset_baselines.evaluation.contenders import as_contender, scenario_of
from coreset_train import runs
from coreset_train.agents import Agent
from coreset_train.assignments import Assignment
from coreset_train.recipes import recipe_for
from coreset_train.sb3.learner import Learner

# Row i of a batch takes seed + i, so these lie far from each other and from any that users try.
_VALIDATION_SEED, _TRAINING_SEED, _SEED_SPACING = 2**61, 2**62, 2**41
_VALIDATIONS = 10
_FIRST_VALIDATION = 4  # rollouts: a raw agent may wait so often that its episodes drag on
_CHECKPOINT_SECONDS = 5


def carry_out(
    assignment: Assignment, folder: Path, progress: Callable[[float], None] = lambda share: None
) -> runs.Progress:
    threads = torch.get_num_threads()
    # Sums depend on the number of threads, and a run of so many steps must repeat in any worker.
    torch.set_num_threads(1 if assignment.state.unit == "steps" else threads)
    try:
        run = _Run(assignment, folder)
        if assignment.is_new:
            runs.write_plan(folder, assignment.plan)
        run.go(progress)
    finally:
        torch.set_num_threads(threads)
    return assignment.state


def _checked_device(device: str) -> str:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"The device {device!r} cannot be used: {error!s:.200}") from None
    return device


class _Run:
    def __init__(self, assignment: Assignment, folder: Path) -> None:
        spec, plan, state = assignment.spec, assignment.plan, assignment.state
        scenario, device = scenario_of(spec), _checked_device(assignment.device)
        config = scenario(**assignment.settings)
        self.spec, self.state, self.folder = spec, state, folder
        self.recipe = recipe = recipe_for(scenario, **plan["recipe"])
        for rival in recipe.compared:
            as_contender(rival, scenario)
        seen, held_out = config.split_settings()
        self.settings = assignment.settings | seen
        for key, most in {"n_clients": recipe.max_clients, "n_tasks": recipe.max_tasks}.items():
            if getattr(config, key, 0) > most:
                self.settings[key] = most
        seed = _TRAINING_SEED + _SEED_SPACING * plan["seed"] + state.steps
        chosen = {key: value for key, value in self.settings.items() if key in config.view_settings}
        self.view = chosen or recipe.view
        self.learner = Learner(spec, self.settings | self.view, recipe, seed, device)
        self.learner.model.num_timesteps = state.steps
        if assignment.parameters:
            self.learner.model.set_parameters(assignment.parameters)
        elif assignment.start:
            weights = assignment.start.network.state_dict()
            self.learner.network.load_state_dict(weights, strict=False)  # their senses may differ
        card = {
            "family": scenario.family,
            "network": self.learner.network.shape,
            "algorithm": recipe.algorithm,
            "team": recipe.team,
            "view_settings": self.view,
            "held_out": held_out,
            "recording": config.recording(),
            "inherited": plan.get("inherited", {}),
            **{key: plan[key] for key in ("env", "settings", "seed", "command")},
        }
        self.agent = Agent(self.learner.network, runs.as_json(card))

    def go(self, progress: Callable[[float], None]) -> None:
        if not self.state.curve:
            self._save_checkpoint()
            self.agent.save(self.folder)
            self._score_rivals()
        log = self.learner.open_log(self.folder / "tensorboard")
        try:
            self._learn(progress, log)
        finally:
            self._save_checkpoint()

    def _score_rivals(self) -> None:
        for name in self.recipe.compared:
            try:
                self.state.rivals[name] = self._cost(name)
            except ValueError as error:  # not every baseline serves every setting
                warnings.warn(f"The learning curve leaves out {name}. {error}", stacklevel=1)

    def _learn(self, progress: Callable[[float], None], log: Any) -> None:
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

    def _validate(self, log: Any) -> None:
        state, cost = self.state, self._cost(self.agent.contender("agent"))
        state.curve.append({"steps": state.steps, "seconds": round(state.seconds, 1), "cost": cost})
        for name, value in {"agent": cost, **state.rivals}.items():
            log.record(f"cost/{name}", value)
        if state.best_cost is None or cost <= state.best_cost:
            Agent(self.agent.network, {**self.agent.card, **state.curve[-1]}).save(self.folder)
            state.best_cost = cost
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
