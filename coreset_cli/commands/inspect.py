"""`coreset-gym inspect`."""

import itertools
from pathlib import Path
from typing import Any

import click
import numpy as np

from coreset_cli.options import PICTURE, json_option, settings_option
from coreset_cli.output import print_json, print_table, remark, writable
from coreset_gym.storage.files import replacing

_KINDS = ("trace", "task_log", "map", "instance")


@click.command("inspect")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--kind", type=click.Choice(_KINDS), help="Read it as this, and do not guess.")
@click.option(
    "--out",
    type=PICTURE,
    metavar="FILE.png",
    help="Where to draw it. By default a new file in this folder, and none with --json.",
)
@settings_option
@json_option
def inspect(
    file: Path, kind: str | None, out: Path | None, settings: dict[str, Any], as_json: bool
) -> None:
    """Say what is understood of a trace, task log, map or instance, and draw it.

    With --set map=FILE, a log is drawn on its map.
    """
    from coreset_cli.descriptions import describe

    if out is not None and out.exists() and out.samefile(file):
        raise ValueError(f"--out would overwrite {file}.")
    facts, figure = describe(file, kind, settings)
    if not as_json:
        rows = [(key.replace("_", " "), _show(value)) for key, value in facts.items()]
        print_table(str(file), ("what", "found"), rows)
        out = out or _unused_name(file)
    if out is not None:
        with replacing(writable(out, settings)) as draft:
            figure.savefig(draft, dpi=110, bbox_inches="tight")
        remark(f"Drew {out}")
    if as_json:
        print_json(facts | {"file": file, "picture": out})


def _unused_name(file: Path) -> Path:
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (Path(f"{file.stem}-inspected{suffix}.png") for suffix in suffixes)
    return next(name for name in names if not name.exists())


def _show(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_show(each)}" for key, each in value.items()) or "none"
    if isinstance(value, list):
        return "\n".join(value) or "none"
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return "  ".join(map(_show, value))
    if isinstance(value, np.ndarray | tuple):
        return f"({', '.join(map(_show, value))})"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    return f"{round(value, 6):.10g}" if isinstance(value, float) else str(value)
