"""The second-order cone program that is left once it is settled who serves and links to whom."""

import functools
import threading
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import cvxpy as cp
import numpy as np

Anchor = int | np.ndarray
COST, OWN_RADIUS = "cost", "own radius"
_BATCH = 16  # programs are compiled for multiples of this many leashes


class Leash(NamedTuple):
    """A centre must stay within some length of another centre, or of a point."""

    centre: int
    anchor: Anchor
    length: float | str  # a number, COST, or the centre's OWN_RADIUS, which is at most the cost


def place(
    k: int, box: np.ndarray, leashes: Sequence[Leash], thrift: float = 0.0
) -> tuple[float, np.ndarray] | None:
    """The least cost and its centres, or None. `thrift` is a price on each centre's own radius."""
    n_rows, n_axes = -(-len(leashes) // _BATCH) * _BATCH, box.shape[1]
    ends, anchors = np.zeros((n_rows, k)), np.zeros((n_rows, n_axes))
    lengths = np.zeros((n_rows, k + 2))  # multiples of each own radius, of the cost, and of 1
    lengths[len(leashes) :, -1] = 1
    for row, (centre, anchor, length) in enumerate(leashes):
        ends[row, centre] = 1
        if isinstance(anchor, np.ndarray):
            anchors[row] = anchor
        else:
            ends[row, anchor] = -1
        if isinstance(length, str):
            lengths[row, k if length == COST else centre] = 1
        else:
            lengths[row, -1] = length
    program = _program(n_rows, k, n_axes, threading.get_ident())
    values = {"ends": ends, "anchors": anchors, "lengths": lengths, "box": box, "thrift": thrift}
    for name, parameter in program.param_dict.items():
        parameter.save_value(np.asarray(values[name]))  # setting `value` costs more than the solve
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "may be inaccurate"
        program.solve(solver=cp.CLARABEL, warm_start=False)
    if program.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        return None
    return float(program.var_dict["cost"].value), program.var_dict["centres"].value.clip(*box)


@functools.lru_cache(64)
def _program(n_rows: int, k: int, n_axes: int, thread: int) -> cp.Problem:
    """Compiled once for each shape, and for each thread since it holds its parameters."""
    centres, radii = cp.Variable((k, n_axes), name="centres"), cp.Variable(k)
    cost, box = cp.Variable(name="cost"), cp.Parameter((2, n_axes), name="box")
    ends = cp.Parameter((n_rows, k), name="ends")
    offsets = ends @ centres - cp.Parameter((n_rows, n_axes), name="anchors")
    lengths = cp.Parameter((n_rows, k + 2), name="lengths") @ cp.hstack([radii, cost, 1])
    each = np.ones((k, 1))
    limits = [centres >= each @ box[:1], centres <= each @ box[1:], radii >= 0, radii <= cost]
    objective = cp.Minimize(cost + cp.Parameter(name="thrift") * cp.sum(radii))
    return cp.Problem(objective, [cp.SOC(lengths, offsets, axis=1), *limits])
