"""What went wrong, in one line."""

import contextlib
import traceback
from collections.abc import Iterator
from pathlib import Path

# The libraries raise these with a message that is meant for the user.
_EXPLAINED = (ValueError, OSError, ModuleNotFoundError, MemoryError)


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, _EXPLAINED):
        return str(error) or type(error).__name__
    return f"{_summary(error)}\nFor the details, begin the command with `coreset-gym --traceback`."


@contextlib.contextmanager
def blaming(complaint: str) -> Iterator[None]:
    """Around a user's code: whatever it raises follows the complaint."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ValueError(f"{complaint} {_summary(error)}") from error


def _summary(error: BaseException) -> str:
    """The error, and the last line that it passed in a file of the current folder."""
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent == Path.cwd()
    ]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}"
