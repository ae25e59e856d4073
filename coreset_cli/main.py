"""The entry point. Commands load on use, and a user's mistake ends in one line."""

import contextlib
import difflib
import functools
import logging
import os
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import click

from coreset_cli.failures import explain

COMMANDS = {
    "list": "coreset_cli.commands.list:list_command",
    "demo": "coreset_cli.commands.demo:demo",
    "evaluate": "coreset_cli.commands.evaluate:evaluate",
    "train": "coreset_cli.commands.train:train",
    "render": "coreset_cli.commands.render:render",
    "export": "coreset_cli.commands.export:export",
    "collect": "coreset_cli.commands.collect:collect",
    "bench": "coreset_cli.commands.bench:bench",
    "inspect": "coreset_cli.commands.inspect:inspect",
    "leaderboard": "coreset_cli.commands.leaderboard:leaderboard",
    "reproduce": "coreset_cli.commands.reproduce:reproduce",
}


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return pkgutil.resolve_name(COMMANDS[name]) if name in COMMANDS else None

    def resolve_command(self, context: click.Context, words: list[str]) -> Any:
        if words[0] not in COMMANDS and (close := difflib.get_close_matches(words[0], COMMANDS)):
            context.fail(f"No such command {words[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(context, words)

    def invoke(self, context: click.Context) -> Any:
        with warnings.catch_warnings(), _showing_what_is_read():
            warnings.showwarning = functools.partial(_show_warning, set())
            try:
                # Last, so that a stray `random.py` or `ray.py` does not stand in for a library.
                sys.path.append(os.getcwd())
                return super().invoke(context)
            except KeyboardInterrupt:
                click.echo("Stopped.", err=True)
                context.exit(130)
            except click.ClickException, click.exceptions.Exit, BrokenPipeError:
                raise
            except Exception as error:
                if context.params["traceback"]:
                    raise
                raise click.ClickException(explain(error)) from error


@contextlib.contextmanager
def _showing_what_is_read() -> Iterator[None]:
    """Each table's line on the columns that were used and left, once."""
    shown: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_shown = record.msg in shown
        shown.add(record.msg)
        return not was_shown

    logger, handler = logging.getLogger("coreset_gym.readers"), logging.StreamHandler()
    handler.addFilter(is_new)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _show_warning(shown: set[str], message: Any, *_: Any, **__: Any) -> None:
    if str(message) not in shown:
        shown.add(str(message))
        print(f"Warning: {message}", file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="coreset-gym")
@click.option("--traceback", is_flag=True, help="Show where an error came from.")
def main(traceback: bool) -> None:
    """Environments for robot teams that cover moving clients or serve streams of tasks.

    ENV is a name such as Depots, or MODULE:ID for a scenario of your own.
    """
