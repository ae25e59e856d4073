"""Where jobs run: in processes of this machine, or on a Ray cluster."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import joblib

from coreset_baselines.evaluation.jobs import quietly
from coreset_gym.core.checks import require_count
from coreset_gym.core.settings import suggest

BACKENDS = ("local", "ray")


def run_jobs(
    jobs: Sequence[Callable[[], Any]],
    backend: str,
    workers: int | None,
    progress: Callable[[float], None],
) -> Iterator[tuple[int, Any]]:
    """Each job's index and result, as it ends. By default one at a time, or one per CPU of Ray."""
    if backend not in BACKENDS:
        raise ValueError(f"There is no backend {backend!r}. {suggest(str(backend), BACKENDS)}")
    if workers is not None:
        require_count("workers", workers)
    with contextlib.ExitStack() as stack:
        run: Callable[[Callable[[], Any]], Any]
        if backend == "ray":
            from coreset_baselines.evaluation.cluster import remote_runner

            run, cpus = stack.enter_context(remote_runner())
            kind, workers = "threading", workers or cpus  # each thread waits for one task
        else:
            kind, workers = None, min(workers or 1, max(joblib.cpu_count(), 2))
            at_home = functools.partial(_at_home, os.getcwd(), sys.path.copy())
            run = at_home if workers > 1 else lambda job: job()
        parallel = joblib.Parallel(
            min(workers, len(jobs) or 1), kind, return_as="generator_unordered", max_nbytes=None
        )
        progress(0)
        outcomes = parallel(joblib.delayed(_numbered)(run, *each) for each in enumerate(jobs))
        for done, outcome in enumerate(outcomes, 1):
            yield outcome
            progress(done / len(jobs))


def _at_home(folder: str, search_path: list[str], job: Callable[[], Any]) -> Any:
    """A worker outlives its evaluation, and the program may have moved on since it began."""
    os.chdir(folder)
    sys.path[:] = search_path
    return quietly(job)


def _numbered(run: Callable[[Any], Any], index: int, job: Callable[[], Any]) -> tuple[int, Any]:
    return index, run(job)
