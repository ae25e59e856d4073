"""What went wrong, in one line."""

import contextlib
from collections.abc import Callable, Iterator

# The libraries raise these with a message that is meant for the user.
_EXPLAINED = (ValueError, OSError, ModuleNotFoundError, MemoryError)


def explain(error: BaseException) -> str:
    if isinstance(error, ExceptionGroup):
        return "\n".join(map(explain, error.exceptions))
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


def attempt_all(*steps: Callable[[], object]) -> None:
    """For handing over results: a full disk or a closed pipe in one step stops no other."""
    errors = []
    for step in steps:
        try:
            step()
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[0] if len(errors) == 1 else ExceptionGroup("Several steps failed.", errors)


def _summary(error: BaseException) -> str:
    from coreset_baselines.evaluation.jobs import describe_error  # slow, and `--help` needs none

    return describe_error(error)
