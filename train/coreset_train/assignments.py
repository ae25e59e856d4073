"""What a run is to do, from the user's arguments and from what its folder already holds."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.contenders import scenario_of
from coreset_baselines.evaluation.jobs import attached
from coreset_gym.core.checks import require_count
from coreset_gym.core.settings import Scenario, anchored
from coreset_train import runs
from coreset_train.agents import Agent, find_agent
from coreset_train.recipes import recipe_for

DEFAULT_MINUTES = 2.0
MAX_SEED = 2**20


class Assignment(NamedTuple):
    """All that a run starts from, so that it can go on anywhere."""

    spec: EnvSpec
    plan: dict[str, Any]  # as in run.json
    settings: dict[str, Any]  # the plan's, with its files wherever the run finds them
    state: runs.Progress
    parameters: dict[str, Any] | None  # from a checkpoint
    start: Agent | None  # without those: the recipe's `init`
    device: str
    is_new: bool


def assign(
    spec: EnvSpec,
    folder: Path,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    recipe: Mapping[str, Any] | None = None,
    resume: bool = False,
    device: str = "cpu",
    command: str | None = None,
    others_unfinished: bool = False,
) -> Assignment:
    """The arguments are `train`'s. `others_unfinished` is about the seeds of the same command."""
    scenario, budget = scenario_of(spec), _budget(minutes, steps)
    settings = {key: anchored(key, value) for key, value in (settings or {}).items()}
    given = {"env": spec.id, "seed": seed, "settings": settings, "recipe": recipe or {}}
    if resume:
        plan = _resumed_plan(folder, given)
    else:
        runs.require_unused(folder)
        whole = recipe_for(scenario, **(recipe or {})).model_dump()
        first = budget or ("seconds", 60 * DEFAULT_MINUTES)
        plan = given | {"seed": seed or 0, "recipe": whole, "budget": first, "command": command}
    if not 0 <= plan["seed"] < MAX_SEED:
        raise ValueError(f"A training seed must be from 0 to {MAX_SEED - 1}, not {plan['seed']}.")

    parameters, state, start = None, runs.Progress(*plan["budget"]), None
    if resume and (folder / runs.CHECKPOINT).exists():
        parameters, state = runs.load_checkpoint(folder)
    elif plan["recipe"]["init"]:
        start = find_agent(plan["recipe"]["init"], scenario)
        plan |= _inheritance(start, scenario, plan["settings"])
    # The command that began a run, given again, finishes it.
    finishes = (state.share < 1 or others_unfinished) and budget == tuple(plan["budget"])
    if resume and budget and not finishes:
        state.unit, state.budget = budget[0], getattr(state, budget[0]) + budget[1]
    portable = attached(scenario, plan["settings"])
    return Assignment(spec, plan, portable, state, parameters, start, device, not resume)


def _inheritance(
    start: Agent, scenario: type[Scenario], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """The entries of a plan that hold out the frames which its first weights held out."""
    if theirs := start.unseen.get(scenario(**settings).recording() or ""):
        low, high = theirs["window"]
        if settings.get("window") is None and (low, high) != (0, 1):
            settings = {**settings, "window": (0.0, low) if high == 1 else (high, 1.0)}
        first, last = scenario(**settings).split_settings()[1]["window"]
        if first < low or last > high:
            message = (
                f"The weights of `init` kept window={theirs['window']} unseen, and this run tests "
                f"on {[first, last]}: its test uses frames that they were trained on."
            )
            warnings.warn(message, stacklevel=2)
    return {"settings": settings, "inherited": start.unseen}


def _budget(minutes: float | None, steps: int | None) -> tuple[str, float] | None:
    if minutes is not None and steps is not None:
        raise ValueError("Give minutes or steps, not both.")
    if steps is not None:
        require_count("steps", steps)
        return "steps", steps
    if minutes is not None and not 0 < minutes < float("inf"):
        raise ValueError(f"minutes must be a positive number, not {minutes}.")
    return None if minutes is None else ("seconds", 60 * minutes)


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
