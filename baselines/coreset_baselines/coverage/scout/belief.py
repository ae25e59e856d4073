"""What one robot makes of its views so far: where clients are, and where nobody has looked.

Places are on the ground, in the problem's frame. Times are steps since the episode began.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import Record, record_type, records

SIGHTING = record_type(x="f4", y="f4", dx="f4", dy="f4", weight="f4", step="f4")
CELL = record_type(column="i4", line="i4", step="f4")
N_TRACKS = 16
WINDOW = 11  # cells along each side of the square around a robot that it remembers

_NEVER = -1e6
_TOGETHER = 0.6  # cells: sightings this near are taken for one group
_COASTING = 40.0  # steps for which a group is trusted to keep its course


class Belief(NamedTuple):
    clock: Record  # the present `step`; the length of the move `asked` for; the steps `aside` left
    shown: np.ndarray  # (slots,) SIGHTING, of the last view; a weight of 0 is none
    tracks: np.ndarray  # (N_TRACKS,) SIGHTING, groups that have left the view
    cells: np.ndarray  # (WINDOW, WINDOW) CELL, wrapped around: when each was last looked at

    @staticmethod
    def new(n_robots: int, n_slots: int) -> Belief:
        return Belief(
            clock=records(n_robots, step=float, asked=float, aside=int),
            shown=np.zeros((n_robots, n_slots), SIGHTING),
            tracks=np.zeros((n_robots, N_TRACKS), SIGHTING),
            cells=np.zeros((n_robots, WINDOW, WINDOW), CELL),
        )


@kernel
def forget(belief: Belief) -> None:
    belief.clock.step = belief.clock.aside = belief.clock.asked = 0
    for sighting in belief.shown:
        sighting.weight = 0
    for track in belief.tracks:
        track.weight = 0
    for line in range(WINDOW):
        for cell in belief.cells[line]:
            cell.step = _NEVER


@inlined
def expected(sighting: Record, step: float) -> tuple[float, float]:
    """Where what was sighted should be at a later step."""
    lead = min(step - sighting.step, _COASTING)
    return sighting.x + lead * sighting.dx, sighting.y + lead * sighting.dy


@inlined
def last_look(belief: Belief, column: int, line: int) -> float:
    cell = belief.cells[line % WINDOW, column % WINDOW]
    return cell.step if cell.column == column and cell.line == line else _NEVER


@inlined
def cell_of(value: float, side: float) -> int:
    return math.floor(value / side + 0.5)


@kernel
def note_looks(belief: Belief, lookers: np.ndarray, reach: float, side: float) -> None:
    """Date the cells of the window that robots have looked at. The first is the robot itself."""
    left = cell_of(lookers[0].x, side) - WINDOW // 2
    bottom = cell_of(lookers[0].y, side) - WINDOW // 2
    span = int(min(reach / side, 2 * WINDOW)) + 1
    for looker in lookers:
        i, j = cell_of(looker.x, side), cell_of(looker.y, side)
        for line in range(max(j - span, bottom), min(j + span + 1, bottom + WINDOW)):
            for column in range(max(i - span, left), min(i + span + 1, left + WINDOW)):
                square = (column * side - looker.x) ** 2 + (line * side - looker.y) ** 2
                if square <= (0.85 * reach) ** 2 and looker.step > last_look(belief, column, line):
                    cell = belief.cells[line % WINDOW, column % WINDOW]
                    cell.column, cell.line, cell.step = column, line, looker.step


@kernel
def note_sightings(
    belief: Belief, shown: np.ndarray, lookers: np.ndarray, reach: float, side: float
) -> None:
    """Keep track of what has left the view, until a robot that reports has looked there again."""
    for track in belief.tracks:
        if track.weight > 0 and _is_superseded(track, lookers, reach):
            track.weight = 0
    for old in belief.shown:
        if old.weight > 0 and not _is_superseded(old, lookers, reach):
            is_still_heard = False
            for new in shown:
                is_near = (new.x - old.x) ** 2 + (new.y - old.y) ** 2 < (_TOGETHER * side) ** 2
                is_still_heard |= is_near and new.weight > 0 and new.step < belief.clock.step
            if not is_still_heard:
                _track(belief.tracks, old, side)
    for index in range(len(shown)):
        belief.shown[index] = shown[index]


@inlined
def _is_superseded(sighting: Record, lookers: np.ndarray, reach: float) -> bool:
    for looker in lookers:
        if looker.weight > 0 and looker.step >= sighting.step:
            x, y = expected(sighting, looker.step)
            if (x - looker.x) ** 2 + (y - looker.y) ** 2 <= reach * reach:
                return True
    return False


@kernel
def _track(tracks: np.ndarray, sighting: Record, side: float) -> None:
    """Merge a sighting into the track of its group, or put it in place of the faintest."""
    faintest, least = 0, np.inf
    for index, track in enumerate(tracks):
        step = max(track.step, sighting.step)
        (x, y), (new_x, new_y) = expected(track, step), expected(sighting, step)
        if track.weight > 0 and (x - new_x) ** 2 + (y - new_y) ** 2 < (_TOGETHER * side) ** 2:
            track.weight, track.step = track.weight + sighting.weight, step
            share = sighting.weight / track.weight
            track.x, track.y = x + share * (new_x - x), y + share * (new_y - y)
            track.dx += share * (sighting.dx - track.dx)
            track.dy += share * (sighting.dy - track.dy)
            return
        strength = track.weight / (_COASTING + step - track.step)
        if strength < least:
            faintest, least = index, strength
    tracks[faintest] = sighting
