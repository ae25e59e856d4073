"""Running a job elsewhere. It takes the user's files and modules along, as a worker has neither."""

import contextlib
import importlib
import io
import os
import pickle
import shutil
import sys
import tempfile
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from coreset_gym.core.settings import FILE_SETTINGS, Scenario
from coreset_gym.maps import load_map

# One name for all of a worker's jobs, since the modules that it has imported remember it.
_FOLDER = f"coreset-gym-{uuid.uuid4().hex}"

PackedJob = tuple[str, dict[str, bytes], bytes]  # our version, files by relative path, and the job


class _File(str):
    """A path, which in a packed job takes its file along."""


class _Map(str):
    """A path, which in a packed job becomes the map: a ROS map is more than one file."""


def attached(scenario: type[Scenario], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, with the files that they name marked to travel."""
    config, marked = scenario(**settings), dict(settings)
    for key in FILE_SETTINGS:
        value = getattr(config, key, None)
        if isinstance(value, str | os.PathLike) and Path(value).expanduser().is_file():
            marked[key] = (_Map if key == "map" else _File)(os.fspath(value))
    return marked


def pack(job: Callable[[], Any]) -> PackedJob:
    from ray import cloudpickle

    files = {f"modules/{name}": path.read_bytes() for name, path in _own_modules()}

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, _Map):
                return load_map, (load_map(value),)
            if isinstance(value, _File):
                name = f"files/{len(files)}/{Path(value).name}"
                files[name] = Path(value).expanduser().read_bytes()
                return str, (name,)
            return super().reducer_override(value)

    try:
        Packer(content := io.BytesIO()).dump(job)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"A policy or setting cannot be sent to Ray's workers: {error}") from error
    return metadata.version("coreset-gym"), files, content.getvalue()


def run_packed(packed: PackedJob) -> Any:
    """Run a job in a folder of its own, which holds its files until it ends."""
    (theirs, files, job), ours = packed, metadata.version("coreset-gym")
    if theirs != ours:
        raise ValueError(f"The driver has coreset-gym {theirs}, and a worker has {ours}.")
    with contextlib.ExitStack() as stack:
        folder = Path(tempfile.gettempdir(), _FOLDER)
        folder.mkdir(0o700)
        stack.callback(shutil.rmtree, folder)
        stack.enter_context(contextlib.chdir(folder))
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
        sys.path.insert(0, modules := str(folder / "modules"))
        stack.callback(sys.path.remove, modules)
        importlib.invalidate_caches()
        return quietly(lambda: pickle.loads(job)())


def quietly(job: Callable[[], Any]) -> Any:
    """For workers: what a user's code prints there goes to standard error."""
    with contextlib.redirect_stdout(sys.stderr):
        return job()


def describe_error(error: BaseException) -> str:
    """The error, and the last line that it passed in a file of the current folder."""
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent == Path.cwd()
    ]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}"


def _own_modules() -> Iterator[tuple[str, Path]]:
    """The modules and packages that were imported from the current folder or the script's."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    roots = {Path.cwd(), Path(script or "script").resolve().parent}
    for name, module in sys.modules.copy().items():
        if "." in name or name in ("__main__", "__mp_main__", "coreset_gym", "coreset_cli"):
            continue
        spec = getattr(module, "__spec__", None)
        places = getattr(spec, "submodule_search_locations", None) or [getattr(spec, "origin", "")]
        for place in map(Path, filter(None, places)):
            if place.is_absolute() and (root := place.parent).resolve() in roots:
                sources = [place] if place.suffix == ".py" else place.rglob("*.py")
                yield from ((path.relative_to(root).as_posix(), path) for path in sources)
