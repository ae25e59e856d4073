"""The loss from a drone to the ground, after Al-Hourani, Kandeepan and Lardner (2014).

Calls into the C library would keep the loops from vectorising, so the arctangent, the power and
the logarithm are short series here. A gain is right to 0.02%.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined
from coreset_gym.geometry.distances import bits, from_bits

f32 = np.float32

# The S-curve's a and b, and the loss in dB beyond free space with and without a line of sight.
TERRAINS = {
    "suburban": (4.88, 0.43, 0.1, 21.0),
    "urban": (9.61, 0.16, 1.0, 20.0),
    "dense_urban": (12.08, 0.11, 1.6, 23.0),
    "high_rise": (27.23, 0.08, 2.3, 34.0),
}
_LIGHT = 299_792_458.0  # metres a second
_NOISE = -174.0  # dBm per hertz
_BITS_PER_DB = math.log2(10) / 10


class Radio(NamedTuple):
    """The model's constants in the form that `gain` needs. Powers are in units of the noise."""

    odds: np.float32  # the base-2 logarithm of the odds against a line of sight, at 45 degrees
    slope: np.float32  # its fall per radian
    shadowed: np.float32  # the logarithm of the power at a unit's distance, with no line of sight
    relief: np.float32  # what a line of sight adds to that
    least_square: np.float32  # nearer than a metre, the loss falls no further


def new_radio(
    terrain: str, frequency: float, power: float, bandwidth: float, metres: float
) -> Radio:
    """For lengths in units of so many `metres`, with `power` in dBm and the rest in hertz."""
    a, b, clear, shadowed = TERRAINS[terrain]
    free_space = 20 * math.log10(4 * math.pi * frequency * metres / _LIGHT)
    margin = power - _NOISE - 10 * math.log10(bandwidth) - free_space
    return Radio(
        odds=f32(math.log2(a) - b * (45 - a) / math.log(2)),
        slope=f32(math.degrees(b) / math.log(2)),
        shadowed=f32(np.clip((margin - shadowed) * _BITS_PER_DB, -60, 60)),
        relief=f32((shadowed - clear) * _BITS_PER_DB),
        least_square=f32(min(max(metres**-2, 1e-14), 1e9)),
    )


@inlined
def gain(radio: Radio, ground_square: np.float32, height: np.float32) -> np.float32:
    """The power received from a robot so far away along the ground, squared, and so high."""
    ground = np.sqrt(ground_square)
    above_45 = _arctan((height - ground) / (height + ground + f32(1e-30)))
    line_of_sight = f32(1) / (f32(1) + _exp2(radio.odds - radio.slope * above_45))
    square = max(ground_square + height * height, radio.least_square)
    return _exp2(radio.shadowed + radio.relief * line_of_sight) / square


@inlined
def capacity(ratio: np.float32) -> np.float32:
    """Shannon's log2(1 + ratio), in bits a second per hertz."""
    whole = np.int32(np.int32(bits(f32(1) + ratio) - bits(f32(0.5**0.5))) >> 23)
    rest = from_bits(np.int32(bits(f32(1) + ratio) - np.int32(whole << 23))) - f32(1)
    rest = rest if whole else ratio
    z = rest / (f32(2) + rest)
    series = z * (f32(1) + z * z * (f32(1 / 3) + z * z * f32(1 / 5)))
    return f32(whole) + f32(2 / math.log(2)) * series


@inlined
def _arctan(x: np.float32) -> np.float32:
    """Within [-1, 1], to 1e-5 (Abramowitz and Stegun, 4.4.47)."""
    s = x * x
    tail = f32(0.1801410) + s * (f32(-0.0851330) + s * f32(0.0208351))
    return x * (f32(0.9998660) + s * (f32(-0.3302995) + s * tail))


@inlined
def _exp2(x: np.float32) -> np.float32:
    whole = np.rint(x)
    r = (x - whole) * f32(math.log(2))
    series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * f32(1 / 24))))
    return from_bits(np.int32(bits(series) + np.int32(np.int32(whole) << 23)))
