"""Steps on the ground that the motion models share. `box` is (2, axes): low and high corner."""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.streams import between, fill_with_noise, uniform
from coreset_gym.coresets.state import Clients
from coreset_gym.geometry.distances import bits

RUN = 1024  # clients

Real = float | np.float32
Pair = tuple[np.float32, np.float32]


@kernel
def spot_in_box(box: np.ndarray, margin: float, stream: np.ndarray) -> tuple[float, float]:
    x = between(stream, box[0, 0] + margin, box[1, 0] - margin)
    return x, between(stream, box[0, 1] + margin, box[1, 1] - margin)


@kernel
def spot_near(
    box: np.ndarray, x: float, y: float, radius: float, stream: np.ndarray
) -> tuple[float, float]:
    """A uniform point of a disc, pushed into the box."""
    dx, dy = 1.0, 1.0
    while dx * dx + dy * dy > 1:
        dx, dy = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
    x, y = x + radius * dx, y + radius * dy
    return min(max(x, box[0, 0]), box[1, 0]), min(max(y, box[0, 1]), box[1, 1])


@inlined
def put(clients: Clients, seat: int | np.uintp, x: Real, y: Real, dx: Real, dy: Real) -> None:
    clients.position[0, seat], clients.position[1, seat] = x, y
    clients.velocity[0, seat], clients.velocity[1, seat] = dx, dy


@inlined
def stride(x: float, y: float, to_x: float, to_y: float, speed: float) -> tuple[float, float, bool]:
    """One step toward a goal, and whether it arrives."""
    distance = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)
    share = speed / distance if distance > speed else 1.0
    return share * (to_x - x), share * (to_y - y), distance <= speed


@inlined
def corners(box: np.ndarray) -> tuple[Pair, Pair]:
    """The box as values, which a vectorised loop can keep in registers."""
    low = np.float32(box[0, 0]), np.float32(box[0, 1])
    return low, (np.float32(box[1, 0]), np.float32(box[1, 1]))


@inlined
def draw_directions(clients: Clients, key: np.uint32, start: int) -> int:
    """Leave random unit vectors in the next run of velocities, for `wander`. Returns its end.

    A run stays in the fastest cache, and there short loops beat one long one.
    """
    sine, cosine = (
        clients.velocity[0, start : start + RUN],
        clients.velocity[1, start : start + RUN],
    )
    fill_with_noise(key, start, cosine)
    for seat in range(len(sine)):
        sine[seat] = _sine(bits(cosine[seat]))
    for seat in range(len(sine)):
        size = np.sqrt(max(np.float32(1) - sine[seat] * sine[seat], np.float32(0)))
        cosine[seat] = size if bits(cosine[seat]) & np.int32(256) else -size
    return start + len(sine)


@inlined
def wander(
    clients: Clients,
    seat: np.uintp,
    home: Pair,
    drift: Pair,
    gait: Pair,
    box: tuple[Pair, Pair],
) -> None:
    """Drift along with home, and step in the direction drawn unless that strays too far from it.

    `gait` is the step's length and the radius around home. Loops over this vectorise.
    """
    (speed, radius), (low, high) = gait, box
    x, y = clients.position[0, seat], clients.position[1, seat]
    dx, dy = speed * clients.velocity[0, seat], speed * clients.velocity[1, seat]
    off_x, off_y = x - home[0], y - home[1]
    before = max(off_x * off_x + off_y * off_y, radius * radius)
    stays = (off_x + dx) * (off_x + dx) + (off_y + dy) * (off_y + dy) <= before
    new_x = min(max(x + drift[0] + (dx if stays else np.float32(0)), low[0]), high[0])
    new_y = min(max(y + drift[1] + (dy if stays else np.float32(0)), low[1]), high[1])
    put(clients, seat, new_x, new_y, new_x - x, new_y - y)


@inlined
def _sine(random: np.int32) -> np.float32:
    """Of a uniform angle, through a polynomial for sin(pi u / 2)."""
    u = np.float32(random) * np.float32(2.0**-31)
    return u * (np.float32(1.5706) - u * u * (np.float32(0.6432) - u * u * np.float32(0.0726)))
