"""A recording on a regular step: who is present in each frame, on which seat, and where."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.readers.positions import Projection, corners_around
from coreset_gym.readers.times.clocks import Clock
from coreset_gym.readers.traces import Recording

MAX_POSITIONS = 50_000_000  # summed over all frames
_LONG_GAP = 6  # in a client's usual intervals
_BATCH = 1 << 16  # positions that are interpolated at once, which bounds the memory
_ON_TIME = 1e-3  # a sample this near to a frame, in steps, lies on it


class Outline(NamedTuple):
    """All that is known of the frames, but for the positions."""

    time_step: float
    times: np.ndarray  # (frames,) on the recording's scale; empty frames are left out
    corners: np.ndarray  # (2, 2) around all samples
    n_seats: int
    brisk_move: float  # a move in one step that keeps up with nearly all clients
    n_gaps: int  # how often a client's samples were too far apart to be joined
    n_unseen: int  # clients whose samples all fall between frames
    clock: Clock
    projection: Projection | None


class Frames(NamedTuple):
    outline: Outline
    first_sample: np.ndarray  # (frames + 1,): a frame's samples lie together
    seat: np.ndarray  # (samples,)
    position: np.ndarray  # (samples, 2)


def resample(recording: Recording, time_step: float | None, max_gap: float | None) -> Frames:
    """Interpolate each visit, which is a client's samples up to a long gap, onto the step."""
    client, start, source = recording.client, recording.time.min(), recording.report.source
    if start == recording.time.max():
        raise ValueError(f"{source} holds one moment only, and a step needs two.")
    usual, joined = _rhythm(recording, start, max_gap)
    step = time_step or usual
    sample, frame, ticks, position = _on_ticks(recording, start, step, joined)
    if len(ticks) < 2:
        raise ValueError(f"time_step={step:g} is too long: {source} has no two frames on it.")
    stays = np.diff(np.cumsum(np.append(False, ~joined), dtype=np.int32)[sample]) == 0
    n_unseen = int(client[-1] - np.count_nonzero(np.diff(client[sample])))
    del sample
    seat = _seats(frame, position, stays)
    outline = Outline(
        time_step=step,
        times=start + ticks * step,
        corners=corners_around(recording.position),
        n_seats=int(seat.max()) + 1,
        brisk_move=_brisk_move(np.hypot(*np.diff(position, axis=0).T)[stays]),
        n_gaps=int((~joined).sum() - client[-1]),
        n_unseen=n_unseen,
        clock=recording.clock,
        projection=recording.projection,
    )
    order = np.argsort(frame * outline.n_seats + seat)
    first_sample = np.concatenate([[0], np.cumsum(np.bincount(frame))])
    return Frames(outline, first_sample, seat[order], position.take(order, axis=0))


def _rhythm(recording: Recording, start: float, max_gap: float | None) -> tuple[float, np.ndarray]:
    """The usual interval, and for each sample whether the next one belongs to the same visit."""
    client, time = recording.client, recording.time - start
    intervals = np.where(np.diff(client) == 0, np.diff(time), np.nan)
    if recording.has_waypoints:
        return 1.0, intervals <= (max_gap or np.inf) * (1 + 1e-6)
    usual = _usual_interval(intervals, time)
    limit = max_gap or _LONG_GAP * np.fmax(usual, _own_intervals(client, intervals))
    return usual, intervals <= limit * (1 + 1e-6)


def _usual_interval(intervals: np.ndarray, time: np.ndarray) -> float:
    """The median, freed of rounding errors by averaging the intervals that equal it."""
    intervals = intervals[~np.isnan(intervals)]
    if not len(intervals):
        intervals = np.diff(np.unique(time))
    median = np.quantile(intervals, 0.5, method="lower")
    return float(f"{intervals[abs(intervals - median) <= _ON_TIME * median].mean():.10g}")


def _own_intervals(client: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """For each interval the median of its client, or NaN where too few show a rhythm."""
    own = pd.Series(intervals).groupby(client[:-1]).agg(["median", "count"])
    return own["median"].where(own["count"] >= 4).to_numpy()[client[:-1]]


def _on_ticks(
    recording: Recording, start: float, step: float, joined: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each position's last sample and its frame, each frame's step, and the positions."""
    time = (recording.time - start) / step
    time = np.where(abs(time - time.round()) <= _ON_TIME, time.round(), time)
    sample, tick = _ticks(time, joined, recording.report.source)
    position = recording.position.take(sample, axis=0)
    for begin in range(0, len(tick), _BATCH):
        rows = slice(begin, begin + _BATCH)
        between = begin + np.flatnonzero(tick[rows] != time[sample[rows]])
        last = sample[between]
        share = (tick[between] - time[last]) / (time[last + 1] - time[last])
        here, there = (recording.position.take(each, axis=0) for each in (last, last + 1))
        position[between] = here + share[:, None] * (there - here)
    del time
    frame, ticks = pd.factorize(tick, sort=True)
    return sample, frame, ticks, position


def _ticks(time: np.ndarray, joined: np.ndarray, source: str) -> tuple[np.ndarray, np.ndarray]:
    """For each whole step in a visit: the last sample, and the step."""
    first = np.ceil(time)
    counts = (first == time).astype(float)
    np.copyto(counts[:-1], np.diff(first), where=joined)
    if counts.sum() > MAX_POSITIONS or first.max() > 2**53:
        raise ValueError(
            f"{source} has {counts.sum():,.0f} positions on this step, and the limit is "
            f"{MAX_POSITIONS:,}: set a longer time_step."
        )
    counts, first = counts.astype(np.int32), first.astype(np.int64)
    sample = np.repeat(np.arange(len(time), dtype=np.int32), counts)
    first -= np.cumsum(counts) - counts
    return sample, np.arange(len(sample)) + first[sample]


def _seats(frame: np.ndarray, position: np.ndarray, stays: np.ndarray) -> np.ndarray:
    """A seat for each position. A seat stays free for one frame before the next visit takes it.

    With n seats, the k-th visit to begin can always follow the (k - n)-th to end.
    """
    firsts = np.flatnonzero(np.concatenate([[True], ~stays]))
    lasts = np.append(firsts[1:], len(frame)) - 1
    # Ties go by position, so that seats do not depend on how the ids are spelt.
    arrivals = np.lexsort((*position[lasts].T, *position[firsts].T, frame[firsts]))
    begins, ends = frame[firsts[arrivals]], frame[lasts[arrivals]] + 1
    departures = np.argsort(ends, kind="stable")
    n_seats = (np.arange(len(ends)) + 1 - np.searchsorted(ends[departures], begins)).max()
    seat = np.concatenate([np.arange(n_seats), departures[: len(ends) - n_seats]])
    while seat.max() >= n_seats:  # follow each chain of visits back to its first
        seat = seat[seat]
    return np.repeat(seat[np.argsort(arrivals)], lasts - firsts + 1).astype(np.int32)


def _brisk_move(moves: np.ndarray) -> float:
    """Twice the median, or where most clients stand still the 95th percentile."""
    median, fast = np.quantile(moves, (0.5, 0.95)) if len(moves) else (0, 0)
    return float(max(2 * median, fast))
