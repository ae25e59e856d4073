"""Connecting to Ray, and running jobs as its tasks."""

import contextlib
import os
import re
import socket
import threading
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from coreset_baselines.evaluation import jobs
from coreset_gym.core.extras import needing

with needing("ray", "The Ray backend"):
    import ray

_PATIENCE = 10  # seconds for a head to answer, and for cancelled jobs to remove their files
_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On every system, this has Ray listen on loopback, and not look for its outward address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@contextlib.contextmanager
def ray_session() -> Iterator[None]:
    """Ray as the program connected it, else the cluster at `RAY_ADDRESS`, else a private one."""
    if ray.is_initialized():
        yield
    elif os.environ.get("RAY_ADDRESS", "") in ("", "local"):
        with private_instance():
            yield
    else:
        _require_listener(os.environ["RAY_ADDRESS"])
        with ray.init():
            yield


@contextlib.contextmanager
def private_instance(**options: Any) -> Iterator[Any]:
    """Ray on this machine, which listens on loopback alone and contacts no other host."""
    with (
        mock.patch.dict(os.environ, _PRIVATE),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # read on import
        # With the dashboard and usage reports off, this process would still start and ask the
        # clouds' metadata services where it is. Ray has no option against that.
        mock.patch("ray._private.node.Node.start_api_server"),
        ray.init(
            "local",
            include_dashboard=False,
            resources={"TPU": 0},  # a TPU's kind would be asked of the metadata service
            _system_config={"enable_metrics_collection": False},
            **options,
        ) as context,
    ):
        yield context


@contextlib.contextmanager
def remote_runner() -> Iterator[tuple[Callable[[Callable[[], Any]], Any], int]]:
    """A function that has a worker run a job and waits for the result, and the cluster's CPUs.

    Ray's own joblib backend would run a lone job on the driver, and hand over no result until the
    last is in.
    """
    task, pending = ray.remote(num_cpus=1)(jobs.run_packed), set()
    # A thread that called Ray after the session would have it start a default instance.
    gate, closed = threading.Lock(), threading.Event()

    def run(job: Callable[[], Any]) -> Any:
        packed = jobs.pack(job)
        with gate:
            if closed.is_set():
                return None
            pending.add(reference := task.remote(packed))
            future = reference.future()
        try:
            return future.result()
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        finally:
            pending.discard(reference)

    with ray_session():
        try:
            yield run, max(int(ray.cluster_resources().get("CPU", 0)), 1)
        finally:
            with gate:
                closed.set()
            if unfinished := list(pending):
                for reference in unfinished:
                    ray.cancel(reference)
                ray.wait(unfinished, num_returns=len(unfinished), timeout=_PATIENCE)


def _require_listener(address: str) -> None:
    """Ray itself would keep trying for many minutes."""
    if found := re.fullmatch(r"\[?([^/]+?)\]?:(\d+)", address):
        try:
            socket.create_connection((found[1], int(found[2])), _PATIENCE).close()
        except OSError as error:
            raise ConnectionError(f"No Ray answers at RAY_ADDRESS={address}: {error}") from None
