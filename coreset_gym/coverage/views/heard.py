"""What the reports that one robot holds add to its view. Without a radio they are None."""

import numpy as np

from coreset_gym.compiler.jit import inlined, scratch
from coreset_gym.core.batch import Record
from coreset_gym.coverage.layout import show_mate, shown_age
from coreset_gym.coverage.views.mates import NOBODY
from coreset_gym.coverage.views.radio import Reports, square_to
from coreset_gym.coverage.views.senses import Senses
from coreset_gym.geometry.distances import Axes, row_square


@inlined
def show_heard_mates(
    reports: Reports | None, axes: Axes, robots: np.ndarray, reach: float, table: np.ndarray
) -> None:
    """Sort those who are not sensed into the rows of those who are, nearest first."""
    if reports is None:
        return
    own, here = reports.heads[0], scratch(len(axes), np.float64)
    here[:] = 0
    for head in reports.heads[1:]:
        if head.origin == NOBODY:
            break
        if row_square(axes, robots, own.origin, robots, head.origin) <= reach * reach:
            continue
        square, rank = square_to(axes, head, robots[own.origin]), len(table)
        while rank > 0 and (
            table[rank - 1].present == 0 or square < square_to(axes, table[rank - 1], here)
        ):
            if rank < len(table):
                table[rank] = table[rank - 1]
            rank -= 1
        if rank < len(table):
            show_mate(axes, head.position, head.velocity, robots[own.origin], table[rank])
            table[rank].age = shown_age(own.step - head.step)


@inlined
def list_heard(reports: Reports | None, axes: Axes, senses: Senses, count: int) -> int:
    """Append the points that are news to the `count` sensed ones. Returns the number of all.

    In place of a seat, each gets its index among all points of the reports.
    """
    if reports is None:
        return count
    for place in range(1, len(reports.heads)):
        for i in range(reports.heads[place].n_points):
            point = reports.points[place, i]
            if _is_news(axes, reports.heads, reports.heads[place], point, senses.reach):
                senses.seats[count] = place * reports.points.shape[1] + i
                for axis in range(len(axes)):
                    senses.points[axis, count] = point.position[axis]
                count += 1
    return count


@inlined
def _is_news(axes: Axes, heads: np.ndarray, source: Record, point: Record, reach: float) -> bool:
    """Where reports overlap, the latest counts, and of equally late ones that of the first robot.

    So a point is dropped if such a robot looked where it was, or where it was heading. Splitting
    an overlap by distance would cut through the groups between two robots, and miscount them.
    """
    for head in heads:
        lead = head.step - source.step
        if head.origin != NOBODY and (lead > 0 or (lead == 0 and head.origin < source.origin)):
            then = later = 0.0
            for axis in range(len(axes)):
                offset = np.float64(point.position[axis]) - head.position[axis]
                then += offset * offset
                later += (offset + lead * point.velocity[axis]) ** 2
            if min(then, later) <= reach * reach:
                return False
    return True


@inlined
def show_heard_points(
    reports: Reports | None, axes: Axes, senses: Senses, listed: range, slots: np.ndarray
) -> float:
    """Add their weights to the coreset's, and describe the chosen ones. Returns their weight."""
    if reports is None:
        return 0.0
    total, size = 0.0, reports.points.shape[1]
    for i in listed:
        place, index = divmod(senses.seats[i], size)
        point, owner = reports.points[place, index], senses.owners[i]
        senses.weights[owner] += point.weight
        total += point.weight
        if senses.chosen[owner] == i:
            slots[owner].age = shown_age(reports.heads[0].step - reports.heads[place].step)
            for axis in range(len(axes)):
                slots[owner].velocity[axis] = point.velocity[axis]
    return total
