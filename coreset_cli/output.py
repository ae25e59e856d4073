"""Tables and JSON go to standard output; progress and remarks to standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from coreset_gym.core.settings import FILE_SETTINGS
from coreset_gym.storage.files import to_json


def reserve_stdout(context: click.Context, parameter: click.Parameter, as_json: bool) -> bool:
    """Under `--json`, whatever else is printed, by a user's code too, goes to standard error."""
    if as_json:
        context.meta["stdout"] = sys.stdout
        context.with_resource(contextlib.redirect_stdout(sys.stderr))
    return as_json


def print_json(value: Any) -> None:
    stdout = click.get_current_context().meta["stdout"]
    click.echo(to_json(value, allow_nan=False), stdout)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(*map(str, header), box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(Text(title, "bold"), table, "")


def remark(text: str) -> None:
    click.echo(text, err=True)


def summary_of(documented: object) -> str:
    """The first line of a docstring, which is written for users."""
    return (documented.__doc__ or "").partition("\n")[0]


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """A function that sets the share done of a named stage, each with a bar of its own."""
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=2,
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(stage: str, share: float) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=1)
        bars.update(tasks[stage], completed=min(share, 1))

    with bars:
        yield show


def writable(path: Path, settings: Mapping[str, Any] | None = None) -> Path:
    """The path, unless it is of a file that the settings read."""
    for key in FILE_SETTINGS:
        source = (settings or {}).get(key)
        if isinstance(source, str) and Path(source).expanduser().resolve() == path.resolve():
            raise ValueError(f"{path} is the {key} that is being read. Write to another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
