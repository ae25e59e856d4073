"""Longitudes and latitudes under other names, told by their values."""

import numpy as np

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind

_GLOBE = {("lon", "lat"): (180, 90), ("lat", "lon"): (90, 180)}


def orders_as_degrees(points: np.ndarray, however_wide: bool = False) -> list[tuple[str, str]]:
    """The ways in which fine numbers that lie close together, far from 0, fit on the globe."""
    some = points[:: len(points) // 10_000 + 1]
    some = some[np.isfinite(some).all(axis=1) & some.any(axis=1)]
    if not len(some) or abs(some - some.round(1)).max() < 1e-9:
        return []
    low, high = np.quantile(some, (0.02, 0.98), axis=0, method="nearest")
    reach, extent = np.maximum(-low, high), (high - low).max()
    is_fine = abs(some - some.round(3)).max() > 1e-9
    is_rounded = abs(some - some.round(8)).max() < 1e-11  # as a receiver reports
    widest = min(1, reach.max() / 50) if is_rounded or len(some) >= 5 else 0
    if is_fine and is_rounded:
        widest = np.inf if however_wide else reach.max() / 15
    are_close = 0 < extent < widest
    return [order for order, globe in _GLOBE.items() if are_close and (reach <= globe).all()]


def refuse_hidden_degrees(columns: Columns, points: np.ndarray, however_wide: bool) -> None:
    """For positions that would be read as lengths, though no unit and no setting says so."""
    table, used = columns.table, columns.used
    first = used.get("x", used.get("point"))
    if first is None:
        return
    is_wkt = table.kind(first) is Kind.POINT
    if "x" in columns.given and (is_wkt or "y" in columns.given):
        return
    orders = orders_as_degrees(points, however_wide or is_wkt)
    if orders := [order for order in orders if not is_wkt or order[0] == "lon"]:
        hints = []
        for x, y in [*orders, ("x", "y")]:
            roles = {
                prefix + new: used[prefix + old]
                for prefix in ("", "drop_")
                for old, new in (("x", x), ("y", y), ("point", x))
                if prefix + old in used
            }
            hints.append(columns.hint(["x", "y", "drop_x", "drop_y"], **roles))
        raise ValueError(
            f"its positions look like degrees. If they are, set {' or '.join(hints[:-1])}. If they "
            f"are lengths, set {hints[-1]}."
        )
