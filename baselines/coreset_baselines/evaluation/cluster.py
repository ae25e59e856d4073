"""Connecting to Ray, and running jobs as its tasks."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from coreset_baselines.evaluation import parcels
from coreset_gym.core.extras import needing

with needing("ray", "The Ray backend"):
    import ray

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
    task, pending = ray.remote(num_cpus=1)(parcels.deliver), set()

    def run(job: Callable[[], Any]) -> Any:
        pending.add(reference := task.remote(parcels.pack(job)))
        try:
            return ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        finally:
            pending.discard(reference)

    with ray_session():
        try:
            yield run, max(int(ray.cluster_resources().get("CPU", 0)), 1)
        finally:
            for reference in pending.copy():
                ray.cancel(reference, force=True)
