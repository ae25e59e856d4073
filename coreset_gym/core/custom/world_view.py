"""The argument `world` of a reward in plain Python."""

from typing import Any, NamedTuple

from coreset_gym.core.settings import suggest


class WorldView:
    """One world, for a user's reward: the arrays that it exposes, and its readings, by name."""

    def __init__(self, worlds: Any, index: int) -> None:
        self._worlds, self._index = worlds, index

    def __getattr__(self, name: str) -> Any:
        worlds, readings = self._worlds, self._worlds.readings.dtype.names or ()
        if name in worlds.exposed:
            return getattr(worlds, name)(self._index)
        if name in readings:
            return worlds.readings[name][self._index].item()
        raise AttributeError(f"A world has no {name!r}. {suggest(name, worlds.exposed + readings)}")


class WorldViews(NamedTuple):
    worlds: Any

    def one(self, index: int) -> WorldView:
        return WorldView(self.worlds, index)
