"""What to tell a user who lacks an optional dependency."""

import contextlib
import re
import shlex
import sys
from collections.abc import Iterator
from importlib import metadata


def install_command(extra: str) -> str:
    """It names the extra's own packages, which works however coreset-gym was installed."""
    needs = [line.partition(";") for line in metadata.requires("coreset-gym") or ()]
    packages = [name.strip() for name, _, when in needs if re.search(rf"== .{extra}\W", when)]
    return " ".join([shlex.quote(sys.executable), "-m pip install", *map('"{}"'.format, packages)])


@contextlib.contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an extra: if one is missing, say how to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs the `{extra}` extra, and {error.name} is not installed. "
            f"Run: {install_command(extra)}",
            name=error.name,
        ) from error
