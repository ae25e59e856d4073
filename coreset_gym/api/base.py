"""What every adapter shares: a batch of worlds, its attributes, its pictures and its snapshots."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from coreset_gym.core.layout import Layout
from coreset_gym.core.plugins import resolve
from coreset_gym.core.snapshots import Snapshot
from coreset_gym.core.worlds import Worlds

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 20}


class _NotYet(ResetNeeded, AttributeError):
    """An attribute that needs an episode. `hasattr` takes it for no."""


class Adapter:
    worlds: Worlds
    layout: Layout  # of the central observation
    view_layout: Layout  # of a robot's own view
    render_mode: str | None
    _fixed: frozenset[str] = frozenset()  # the settings, and the arrays that the worlds expose

    def _build(
        self,
        scenario: str | Worlds,
        n_worlds: int,
        render_mode: str | None,
        settings: dict[str, Any],
    ) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
        self.render_mode = render_mode
        if isinstance(scenario, Worlds):  # those of a real team come built
            worlds = scenario
        else:
            worlds = resolve(scenario)(**settings).build(n_worlds)
        self.worlds = worlds
        self.layout, self.view_layout = worlds.layout, worlds.view_layout
        self._fixed = frozenset([*worlds.exposed, *type(worlds.config).model_fields])

    def __getattr__(self, name: str) -> Any:
        if name not in self._fixed or name not in self.worlds.exposed:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self._merge(self.read(name, range(self.worlds.n_worlds)))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fixed:
            raise AttributeError(
                f"{name!r} cannot be set. Settings are keywords when the environment is made, and "
                "only reset, step and restore change its world."
            )
        super().__setattr__(name, value)

    def read(self, name: str, indices: Iterable[int]) -> list[Any]:
        """An exposed attribute, such as `robots`, of each of some worlds."""
        with self.worlds.lock:
            try:
                self.worlds.require_reset()
            except ResetNeeded as error:
                raise _NotYet(error) from None
            return [getattr(self.worlds, name)(index) for index in indices]

    def snapshot(self) -> Snapshot:
        """All that `restore` needs to resume from this moment exactly."""
        with self.worlds.lock:
            return self._snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot. In a batch, every row takes the snapshot of a single world."""
        self.worlds.require_fit(snapshot)
        self._change(self._restore, snapshot)

    def refuse_settings(self, options: Mapping[str, Any] | None) -> None:
        """Options of `reset` that we do not know are ignored, as Gymnasium's checkers expect."""
        for key in options or ():
            if key in type(self.worlds.config).model_fields:
                raise ValueError(
                    f"reset cannot change {key!r}: give it when making the environment."
                )

    def _change[T](self, change: Callable[[Any], T], checked: Any) -> T:
        """Change the worlds, one thread at a time. If that is cut short, they need a reset."""
        with self.worlds.lock:
            try:
                return change(checked)
            except ResetNeeded:  # it comes before any change
                raise
            except BaseException as error:
                self.worlds.abandon(error)
                raise

    def _look[T](self, look: Callable[..., T], *arguments: Any) -> T:
        """Read the worlds while no other thread changes them."""
        with self.worlds.lock:
            self.worlds.require_reset()
            return look(*arguments)

    def _merge(self, values: list[Any]) -> Any:
        """An attribute, from its value in each world."""
        raise NotImplementedError

    def _snapshot(self) -> Snapshot:
        return self.worlds.snapshot()

    def _restore(self, snapshot: Snapshot) -> None:
        self.worlds.restore(snapshot)

    def _picture(self, index: int) -> np.ndarray | None:
        return None if self.render_mode is None else self._look(self.worlds.render, index)


class OneWorld(Adapter):
    """An adapter over a batch of one."""

    def render(self) -> Any:
        return self._picture(0)

    def _merge(self, values: list[Any]) -> Any:
        return values[0]

    def _outcome(self, with_metrics: bool = False) -> tuple[float, bool, bool, dict[str, Any]]:
        """The last step's reward, terminated, truncated and info, as Python values."""
        values = self.worlds.readings.item()
        reward, terminated, truncated = values[:3]
        columns = self._columns[with_metrics or terminated or truncated]
        return reward, terminated, truncated, {key: values[column] for key, column in columns}

    @functools.cached_property
    def _columns(self) -> list[list[tuple[str, int]]]:
        """Where the readings hold the keys of an ordinary info, and of one with the metrics."""
        worlds, names = self.worlds, self.worlds.readings.dtype.names or ()
        infos = worlds.step_info, worlds.step_info + worlds.final_info
        return [[(key, names.index(key)) for key in keys] for keys in infos]
