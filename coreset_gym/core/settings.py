"""Settings that check themselves, and say what is wrong in the user's words."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from coreset_gym.core.plugins import checked_callable, resolve

FILE_SETTINGS = ("trace", "instance", "map", "locations")


class Settings(BaseModel):
    """A frozen set of named values. Rules across several of them go in `model_post_init`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,
        validate_default=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, str) and value.lower() == "none" and type(None) in get_args(kind):
            return None  # TOML has no word for it
        if isinstance(value, bool) and kind in (int, float):
            raise ValueError("it must be a number")
        return value

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = {fault["loc"][:1]: self._explain(fault) for fault in error.errors()[::-1]}
            raise ValueError(" ".join(reversed(faults.values()))) from None

    @classmethod
    def _explain(cls, fault: Any) -> str:
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if not fault["loc"]:
            return f"{reason}."
        name = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            return f"{cls.__name__} has no setting {name!r}. {suggest(name, cls.model_fields)}"
        if fault["type"] == "missing" and len(fault["loc"]) == 1:
            description = cls.model_fields[name].description
            return f"{cls.__name__} needs the setting {name!r}: {description}."
        if fault["type"] == "tuple_type" and isinstance(fault["input"], str):
            reason = "it must be a list in brackets, such as [100, 100]"
        return f"Bad value {fault['input']!r:.60} in the setting {name!r}: {reason}."


class Scenario(Settings):
    """The settings of one registered id. The first line of its docstring describes it to users."""

    family: ClassVar[str]
    problem_type: ClassVar[str]  # this and the next are `module:Name`, and are loaded on use
    worlds_type: ClassVar[str]
    view_settings: ClassVar[frozenset[str]]  # they change what policies see, and not the world

    reward: Annotated[Any, AfterValidator(checked_callable)] | None = Field(
        None, description="your own function of a world after its step, or module:function"
    )

    def problem(self) -> Any:
        """The `Problem` that these settings describe."""
        return resolve(self.problem_type)(self)

    def build(self, n_worlds: int) -> Any:
        """A batch of `Worlds` that pose that problem."""
        return resolve(self.worlds_type)(self.problem(), n_worlds)

    def split_settings(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Further settings for training, and for testing on data that training did not see."""
        return {}, {}

    def recording(self) -> str | None:
        """What tells the replayed data from any other, however and wherever it is saved."""
        return None

    def differing_days(self) -> dict[str, Any]:
        """Where every episode replays one log: the settings that make each a day of its own."""
        return {}

    def episode_spans(self, worlds: Any) -> np.ndarray | None:
        """Where episodes replay one recording: each world's first and last frame or day."""
        return None

    def waypoint_columns(self, worlds: Any, points: np.ndarray) -> dict[str, np.ndarray]:
        """Rows of positions as named columns, in the coordinates of the user's input."""
        names = [*"xyz", *(f"axis_{axis}" for axis in range(3, points.shape[1]))]
        return dict(zip(names, points.T, strict=False))


def default(parent: type[Settings], name: str, value: Any) -> Any:
    """A setting as a parent class defines it, with another default."""
    field = parent.model_fields[name]
    changed = Field(value, description=field.description)
    changed.metadata = field.metadata
    return changed


def anchored(key: str, value: Any) -> Any:
    """A setting's value. If that names a file, its path from the root, to be stored for later."""
    is_file = key in FILE_SETTINGS and isinstance(value, str | Path) and Path(value).is_file()
    return str(Path(value).resolve()) if is_file else value


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    if close:
        return f"Did you mean {close[0]!r}?"
    return f"The choices are: {', '.join(choices) or 'none':.1000}."
