"""The scenario whose clients replay a user's recording."""

import warnings
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field, PrivateAttr, field_validator

from coreset_gym.core.settings import default
from coreset_gym.coverage.config import Arena, Coverage, Point, Speed
from coreset_gym.coverage.frame import Frame
from coreset_gym.coverage.motion.replay import Replay

if TYPE_CHECKING:
    from coreset_gym.readers.frames import Frames, Outline

_TRAINING_SHARE = 0.7
_SHORT = 100  # a recording of at most this many frames is replayed whole
_HORIZONS = (32, 256)  # the range of the default, which is a tenth of the frames

Share = Annotated[float, Field(ge=0, le=1)]


class Trace(Coverage):
    """Clients replay your own recording of people, vehicles or ships."""

    trace: Any = Field(description="a file, DataFrame or array of t, id, x, y")
    columns: dict[str, int | str] | tuple[str, ...] | str | None = Field(
        None, description="the column of t, id, x, y, lon or lat; by their usual names if unset"
    )
    time_format: str | None = Field(None, description="of timestamps, such as %d/%m/%Y %H:%M")
    time_step: float | None = Field(
        None, gt=0, description="recorded time per step; the usual interval if unset"
    )
    max_gap: float | None = Field(
        None, gt=0, description="the longest time to interpolate across; six intervals if unset"
    )
    window: tuple[Share, Share] | None = Field(
        None, description="the part of the frames to replay, such as (0, 0.7)"
    )
    arena: Arena | None = Field(None, description="side lengths; around the data if unset")  # type: ignore[assignment]
    origin: Point | None = Field(None, description="the arena's lower corner; from the data")
    max_speed: Speed | None = Field(  # type: ignore[assignment]
        None, description="a robot's longest move in a step; twice a client's if unset"
    )
    horizon: int | None = Field(  # type: ignore[assignment]
        None, ge=1, description="steps in an episode; from the recording's length if unset"
    )
    n_robots: int = default(Coverage, "n_robots", 3)
    coreset_size: int = default(Coverage, "coreset_size", 16)

    _asked: Trace | None = PrivateAttr(None)  # of a settled scenario: the user's own settings
    _outline: Outline = PrivateAttr()  # of a settled scenario
    _frames: Frames = PrivateAttr()  # only while it is being built

    @field_validator("window")
    @classmethod
    def _check_window(cls, window: tuple[float, float] | None) -> tuple[float, float] | None:
        if window is not None and window[0] >= window[1]:
            raise ValueError("it must begin before it ends")
        return window

    def problem(self) -> Any:
        frames = self._load()
        config = self.on_map().settled(frames.outline)
        config._frames = frames
        return Coverage.problem(config)

    def build(self, n_worlds: int) -> Any:
        worlds = super().build(n_worlds)
        del worlds.config._frames
        return worlds

    def settled(self, outline: Outline) -> Trace:
        """This scenario, with a value for every setting that follows from the data."""
        arena, origin = self._place_arena(outline.corners)
        speed = float(f"{outline.brisk_move or max(arena[:2]) / 50:.3g}")
        found: dict[str, Any] = {
            "arena": arena,
            "origin": origin,
            "time_step": outline.time_step,
            "max_speed": speed if self.max_speed is None else self.max_speed,
            "horizon": self._fit_horizon(outline, self.window),
        }
        config = type(self)(**dict(self) | found)
        config._asked, config._outline = self, outline
        return config

    def count_seats(self) -> int:
        return self._outline.n_seats

    def extent(self) -> np.ndarray:
        return self._outline.corners

    def motion(self, n_worlds: int, frame: Frame) -> Replay:
        assert self.horizon is not None
        frames, shown = self._frames, _frames_in(self._outline, self.window)
        first_sample = frames.first_sample[shown.start : shown.stop + 1]
        samples = slice(first_sample[0], first_sample[-1])
        seat, position = frames.seat[samples], frame.inward(frames.position[samples])
        return Replay.new(n_worlds, first_sample - samples.start, seat, position, self.horizon)

    def split_settings(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Train on `window` or the first 70% of the frames, and test on the longer remainder."""
        if self._asked is not None:
            return self._asked.split_settings()
        outline = self._load().outline
        low, high = training = self.window or (0.0, _TRAINING_SHARE)
        testing = (0.0, low) if low > 1 - high else (high, 1.0)
        if self.window and len(_frames_in(outline, testing)) <= (self.horizon or 1):
            message = f"window={self.window} leaves no episode unseen: tests use the same frames."
            warnings.warn(message, stacklevel=2)
            testing = training
        if len(_frames_in(outline, testing)) < 2:
            raise ValueError(
                f"The trace has {len(outline.times)} frames, too few to keep some for testing: set "
                "a shorter time_step, or window=[0, 1] to train and test on the same frames."
            )
        horizon = min(self._fit_horizon(outline, window) for window in (training, testing))
        return {"window": training, "horizon": horizon}, {"window": testing, "horizon": horizon}

    def recording(self) -> str:
        outline = self.model_copy(update={"time_step": None, "max_gap": None})._load().outline
        sides = " x ".join(f"{side:.5g}" for side in np.ptp(outline.corners, axis=0))
        return f"{len(outline.times)} frames of up to {outline.n_seats} clients in {sides}"

    def episode_spans(self, worlds: Any) -> np.ndarray:
        config = worlds.config
        offset = _frames_in(config._outline, config.window).start
        return offset + worlds.state.motion.playhead["first"][:, None] + [0, config.horizon]

    def waypoint_columns(self, worlds: Any, points: np.ndarray) -> dict[str, np.ndarray]:
        """Rows of positions as columns in the input's coordinates: lon and lat, or x and y."""
        from coreset_gym.readers.positions import own_coordinates

        return own_coordinates(np.asarray(points, float), worlds.config._outline.projection)

    def clock(self, worlds: Any, index: int) -> float | str:
        """The time of a world's present frame: a number or a timestamp, as in the input."""
        outline = worlds.config._outline
        shown = _frames_in(outline, worlds.config.window)
        frame = shown[worlds.state.motion.playhead["frame"][index]]
        return outline.clock.tell(outline.times[frame])

    def _load(self) -> Frames:
        from coreset_gym.readers.recent import load_frames

        return load_frames(self.trace, self.columns, self.time_format, self.time_step, self.max_gap)

    def _place_arena(self, corners: np.ndarray) -> tuple[Point, Point]:
        starts = self.robot_starts if isinstance(self.robot_starts, tuple) else ()
        points = np.array([*corners, *(start[:2] for start in starts)])
        low, high = points.min(axis=0), points.max(axis=0)
        if self.origin is not None:
            low = np.array(self.origin[:2])
            if self.arena is None and (len(self.origin) != 2 or (low > high).any()):
                raise ValueError(f"origin={self.origin} must lie below {high}, or needs an arena.")
        sides = np.maximum(high - low, (high - low).max() / 20 or 1)  # a line or a spot needs room
        arena = self.arena or tuple(sides.tolist())
        if self.origin is not None:
            return arena, self.origin
        starts_at_zero = self.arena is not None and (low >= 0).all() and (high <= arena[:2]).all()
        origin = np.zeros(len(arena))
        origin[:2] = 0 if starts_at_zero else low - (arena[:2] - (high - low)) / 2
        return arena, tuple(origin.tolist())

    def _fit_horizon(self, outline: Outline, window: tuple[float, float] | None) -> int:
        n_frames, longest = len(outline.times), len(_frames_in(outline, window)) - 1
        if (self.horizon or 1) > longest:
            part = "the trace" if window is None else f"window={window} of the trace"
            raise ValueError(
                f"An episode of horizon={self.horizon or 1} needs {(self.horizon or 1) + 1} frames,"
                f" and {part} has {longest + 1} at time_step={outline.time_step:g}."
            )
        usual = longest if n_frames <= _SHORT else int(np.clip(n_frames // 10, *_HORIZONS))
        return self.horizon or min(usual, longest)


def _frames_in(outline: Outline, window: tuple[float, float] | None) -> range:
    return range(*(round(share * len(outline.times)) for share in window or (0, 1)))
