"""The files and folders that commands write. A bad one fails before the work, and not after."""

import os
from pathlib import Path
from typing import Any

import click

# Writing one kind of file under the ending of another is a slip, and may destroy an input.
_ENDINGS = {
    *(".csv", ".html", ".md", ".gif", ".png", ".pdf", ".json", ".parquet", ".xls", ".xlsx"),
    *(".py", ".toml", ".yaml", ".yml", ".map", ".pgm", ".tsp", ".vrp", ".pt", ".safetensors"),
}


def obstacle(path: Path) -> str | None:
    """Why nothing can be written at a path, whose folders need not exist yet."""
    nearest = next(each for each in [path, *path.absolute().parents] if os.path.exists(each))
    if nearest != path and not nearest.is_dir():
        return f"{nearest} is a file, so it cannot hold {path.name}."
    return None if os.access(nearest, os.W_OK) else f"{nearest} is not writable."


class Output(click.Path):
    """A folder, or a file. One of `endings` suits the file, and with `strict` no other does."""

    def __init__(self, *endings: str, strict: bool = False, folder: bool = False) -> None:
        super().__init__(file_okay=not folder, dir_okay=folder, readable=False, path_type=Path)
        self.endings, self.strict = endings, strict

    def convert(self, value: Any, parameter: Any, context: Any) -> Any:
        if self.file_okay and not os.path.basename(value):
            self.fail(f"{value!r} does not name a file.", parameter, context)
        path: Any = super().convert(os.path.expanduser(value), parameter, context)
        ending = path.suffix.lower()
        if self.endings and ending not in self.endings and (self.strict or ending in _ENDINGS):
            raise ValueError(f"{path} must end in {', '.join(self.endings)}.")
        if reason := obstacle(path):
            raise ValueError(f"Cannot write {path}: {reason}")
        return path
