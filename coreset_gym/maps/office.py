"""The built-in floor plan: offices, a ring corridor, a core of meeting rooms and an open hall."""

import numpy as np

# (left, top, right, bottom) in cells, the last two excluded
_ROOMS = (
    *((left, 1, left + 18, 21) for left in range(1, 99, 20)),  # offices along the top
    (1, 23, 99, 30),  # the ring corridor
    (21, 30, 28, 70),
    (72, 30, 79, 70),
    (1, 70, 99, 77),
    (1, 32, 19, 49),  # two labs on the left, and a store on the right
    (1, 51, 19, 68),
    (81, 32, 99, 68),
    (30, 32, 49, 49),  # the core
    (51, 32, 70, 49),
    (30, 51, 70, 68),
    (1, 79, 59, 99),  # the hall, and two offices beside it
    (61, 79, 79, 99),
    (81, 79, 99, 99),
)
_DOORS = (
    *((left, 21, left + 4, 23) for left in (13, 23, 48, 73, 83)),
    (19, 34, 21, 38),
    (19, 62, 21, 66),
    (79, 48, 81, 52),
    (88, 68, 92, 70),
    (32, 30, 36, 32),
    (70, 42, 72, 46),
    (28, 54, 30, 58),
    (62, 68, 66, 70),
    (6, 77, 12, 79),
    (46, 77, 52, 79),
    (73, 77, 77, 79),
    (83, 77, 87, 79),
)
_FURNITURE = (
    *((left, 85, left + 3, 94) for left in range(10, 55, 12)),  # desks in the hall
    *((86, top, 99, top + 2) for top in (38, 45, 53, 60)),  # shelves in the store
    (40, 57, 60, 62),  # the board table
)


def office_floor() -> np.ndarray:
    """The free cells of a grid of 100 x 100."""
    free = np.zeros((100, 100), bool)
    for boxes, value in ((_ROOMS + _DOORS, True), (_FURNITURE, False)):
        for left, top, right, bottom in boxes:
            free[top:bottom, left:right] = value
    return free
