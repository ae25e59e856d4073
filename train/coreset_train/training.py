"""Training one run, or several seeds of it, here or on a cluster."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.backends import run_jobs
from coreset_gym.registry import find_spec
from coreset_gym.storage.files import write_file
from coreset_train import runs
from coreset_train.assignments import Assignment, assign
from coreset_train.schedule import carry_out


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
    backend: str = "local",
    command: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> runs.Progress:
    """Train a set policy by the scenario's recipe, and leave the best weights in `out`.

    Args:
        env: a scenario's id, short name or spec.
        out: a new folder for the run or, with `resume`, the folder of one.
        minutes, steps: the budget, as one or the other. The default is 2 minutes.
        seed: of the first weights and of the episodes. The default is 0.
        settings: the scenario's settings.
        recipe: changes to the scenario's `Recipe`.
        resume: go on to the end of the run's budget, or for other `minutes` or `steps` more.
        device: a torch device.
        backend: `"local"`, or `"ray"` for a cluster.
        command: the command line, to be recorded beside the weights.
        progress: called after each rollout with the share of the budget that is spent.
    """
    folder = Path(out)
    assignment = assign(
        find_spec(env),
        folder,
        minutes=minutes,
        steps=steps,
        seed=seed,
        settings=settings,
        recipe=recipe,
        resume=resume,
        device=device,
        command=command,
    )
    if backend == "local":
        return carry_out(assignment, folder, progress)
    return _hand_out({folder: assignment}, backend, None, progress)[folder]


def train_seeds(
    env: str | EnvSpec,
    out: str | os.PathLike[str],
    seeds: Iterable[int],
    *,
    resume: bool = False,
    backend: str = "local",
    workers: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
    **options: Any,
) -> dict[Path, runs.Progress]:
    """A run for each seed S, in `out/seed-S`, which is its key. Other options are `train`'s."""
    if not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must be a list or a range, such as range(3), not {seeds!r}.")
    folders = {Path(out, f"seed-{seed}"): seed for seed in seeds}
    if not (resume and any(Path(out).glob(f"seed-*/{runs.PLAN}"))):
        runs.require_unused(Path(out))
    options["others_unfinished"] = not all(map(runs.is_finished, folders))
    assignments = {
        folder: assign(
            find_spec(env), folder, seed=seed, resume=(folder / runs.PLAN).exists(), **options
        )
        for folder, seed in folders.items()
    }
    return _hand_out(assignments, backend, workers, progress)


def _hand_out(
    assignments: Mapping[Path, Assignment],
    backend: str,
    workers: int | None,
    progress: Callable[[float], None],
) -> dict[Path, runs.Progress]:
    """Local workers write each run in place. From a cluster, it comes back when it ends."""
    folders, states = list(assignments), {}
    if backend == "ray" and any(each.device != "cpu" for each in assignments.values()):
        raise ValueError("On Ray, each run trains on one CPU: leave out the device.")
    jobs = [
        functools.partial(_work, assignment, folder.absolute() if backend == "local" else None)
        for folder, assignment in assignments.items()
    ]
    for index, (state, files) in run_jobs(jobs, backend, workers, progress):
        states[folder := folders[index]] = state
        for name, content in files.items():
            write_file(folder / name, content)
    return {folder: states[folder] for folder in folders}


def _work(assignment: Assignment, folder: Path | None) -> tuple[runs.Progress, dict[Path, bytes]]:
    if folder:
        return carry_out(assignment, folder), {}
    state = carry_out(assignment, folder := Path("run"))  # within the job's own folder
    files = filter(Path.is_file, folder.rglob("*"))
    return state, {path.relative_to(folder): path.read_bytes() for path in files}
