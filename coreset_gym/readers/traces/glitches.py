"""Samples that a receiver got wrong: a jump far away from all others, and straight back."""

import numpy as np

_FAR = 10  # times the distance from the middle within which nine samples in ten lie
_FAST = 50  # times the speed that nine moves in ten keep to
_LONGEST = 3  # samples; whoever stays away longer has really gone there


def find_glitches(client: np.ndarray, time: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The indices of such samples, which are sorted by client and time."""
    some = slice(None, None, len(time) // 10_000 + 1)
    middle = np.median(x[some]), np.median(y[some])

    def offset(rows: slice) -> np.ndarray:
        return np.maximum(abs(x[rows] - middle[0]), abs(y[rows] - middle[1]))

    limit = _FAR * np.quantile(offset(some), 0.9, method="lower")
    reach = max(x.max() - middle[0], middle[0] - x.min(), y.max() - middle[1], middle[1] - y.min())
    if len(time) < 5 or not 0 < limit < reach:
        return np.empty(0, np.int64)
    far, same = offset(slice(None)) > limit, np.diff(client) == 0
    with np.errstate(divide="ignore", invalid="ignore"):
        speed = np.where(same, np.hypot(np.diff(x), np.diff(y)) / np.diff(time), np.nan)
    usual = speed[same & ~far[1:] & ~far[:-1]]
    fastest = _FAST * np.quantile(usual, 0.9) if len(usual) else np.inf
    goes_on = far[1:] & far[:-1] & same
    firsts = np.flatnonzero(far & ~np.append(False, goes_on))
    lasts = np.flatnonzero(far & ~np.append(goes_on, False))
    jumps = np.fmin(np.append(np.nan, speed)[firsts], np.append(speed, np.nan)[lasts])
    is_glitch = (lasts - firsts < _LONGEST) & (jumps > fastest)
    runs = map(np.arange, firsts[is_glitch], lasts[is_glitch] + 1, strict=True)
    return np.concatenate([np.empty(0, np.int64), *runs])
