"""What every adapter shares: a batch of worlds, its pictures and its snapshots."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from coreset_gym.core.layout import Layout
from coreset_gym.core.plugins import resolve
from coreset_gym.core.worlds import Snapshot, Worlds

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 20}


class Adapter:
    worlds: Worlds
    layout: Layout  # of the central observation
    view_layout: Layout  # of a robot's own view
    render_mode: str | None

    def _build(
        self, scenario: str, n_worlds: int, render_mode: str | None, settings: dict[str, Any]
    ) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
        self.render_mode = render_mode
        self.worlds = resolve(scenario)(**settings).build(n_worlds)
        self.layout, self.view_layout = self.worlds.layout, self.worlds.view_layout

    def __getattr__(self, name: str) -> Any:
        worlds = vars(self).get("worlds")
        if worlds is None or name not in worlds.exposed:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        worlds.require_reset()
        return self._expose(getattr(worlds, name))

    def _expose(self, read: Callable[[int], Any]) -> Any:
        """An attribute such as `robots`, given how to read it from one world."""
        raise NotImplementedError

    def _refuse_settings(self, options: Mapping[str, Any] | None) -> None:
        """Options of `reset` that we do not know are ignored, as Gymnasium's checkers expect."""
        for key in options or ():
            if key in type(self.worlds.config).model_fields:
                raise ValueError(
                    f"reset cannot change {key!r}: give it when making the environment."
                )

    def _picture(self, index: int) -> np.ndarray | None:
        if self.render_mode is None:
            return None
        self.worlds.require_reset()
        return self.worlds.render(index)

    def snapshot(self) -> Snapshot:
        """All that `restore` needs to resume from this moment exactly."""
        return self.worlds.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        self.worlds.restore(snapshot)


class OneWorld(Adapter):
    """An adapter over a batch of one, which shows that world's arrays as attributes."""

    def _expose(self, read: Callable[[int], Any]) -> Any:
        return read(0)

    def render(self) -> Any:
        return self._picture(0)

    def _outcome(self) -> tuple[float, bool, bool, dict[str, Any]]:
        """The last step's reward, terminated, truncated and info, as Python values."""
        values = self.worlds.readings.item()
        reward, terminated, truncated = values[:3]
        columns = self._columns[terminated or truncated]
        return reward, terminated, truncated, {key: values[column] for key, column in columns}

    @functools.cached_property
    def _columns(self) -> list[list[tuple[str, int]]]:
        """Where the readings hold the keys of an ordinary info, and of an episode's last."""
        worlds, names = self.worlds, self.worlds.readings.dtype.names or ()
        infos = worlds.step_info, worlds.step_info + worlds.final_info
        return [[(key, names.index(key)) for key in keys] for keys in infos]
