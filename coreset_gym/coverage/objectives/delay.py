"""The clients' mean time for a megabit, when robots are base stations that share one band.

A client takes the strongest robot, and the others interfere. It gets an equal share of the band.
"""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch, stage
from coreset_gym.core.batch import Record, aligned
from coreset_gym.coverage.objectives.parts import (
    Demand,
    objective,
    reporting,
    running_mean,
    smooth,
    total_weight,
)
from coreset_gym.coverage.objectives.percentile import quantile
from coreset_gym.coverage.objectives.radio import Radio, capacity, f32, gain, new_radio
from coreset_gym.geometry.distances import BLOCK, bits, from_bits

_LANES = 32


@reporting("mean_rate", "p5_rate", "fairness")
@smooth
@objective
class Delay(NamedTuple):
    radio: Radio
    band: float  # in megahertz
    owners: np.ndarray  # (points,) int32, the strongest robot
    rates: np.ndarray  # (points,) float32, in megabits a second

    @staticmethod
    def new(problem: Any, n_worlds: int, n_points: int) -> Delay:
        config, shape = problem.config, (n_worlds, n_points)
        if len(config.arena) != 3:
            raise ValueError(
                "objective='delay' is for robots that fly: give an arena with a height, such as "
                "arena=(1000, 1000, 200)."
            )
        radio = new_radio(
            config.terrain, config.frequency, config.power, config.bandwidth, problem.frame.scale
        )
        return Delay(radio, config.bandwidth / 1e6, aligned(shape, np.int32), aligned(shape, f32))

    @staticmethod
    def reward_scale(problem: Any) -> float:
        """Five times the delay if the robots share the clients evenly, at a bit per hertz."""
        return 5e6 * max(problem.n_seats / problem.n_robots, 1) / problem.config.bandwidth

    @kernel
    def cost(self, demand: Demand, nodes: np.ndarray, n_robots: int) -> float:
        _receive(self, demand, nodes[:n_robots])
        _share_bands(self, demand, n_robots)
        return _sums(self.rates, demand.weight)[0] / max(total_weight(demand), 1)

    @kernel
    def report(self, demand: Demand, readings: Record) -> None:
        count, steps = total_weight(demand), readings.steps
        _, total, squares = _sums(self.rates, demand.weight)
        low = quantile(self.rates, demand.weight, count, 0.05, 11)  # to 0.03%, as the rates are
        jain = total * total / (count * squares) if squares > 0 else 1.0
        readings.mean_rate = running_mean(readings.mean_rate, total / max(count, 1), steps)
        readings.p5_rate = running_mean(readings.p5_rate, np.float64(low), steps)
        readings.fairness = running_mean(readings.fairness, jain, steps)


@stage
def _receive(self: Delay, demand: Demand, robots: np.ndarray) -> None:
    """Set each point's owner, and as its rate the bits per hertz that it gets from there."""
    points, owner = demand.points, scratch(BLOCK, np.int32)
    signal, noise = scratch(BLOCK, np.int32), scratch(BLOCK, np.float32)
    for start in range(0, len(self.rates), BLOCK):
        size = min(BLOCK, len(self.rates) - start)
        for i in range(size):
            owner[i], signal[i], noise[i] = 0, 0, 1
        for robot in range(len(robots)):
            x, y, z = f32(robots[robot, 0]), f32(robots[robot, 1]), f32(robots[robot, 2])
            for i in range(size):
                at = np.uintp(start + i)
                dx, dy = points[0, at] - x, points[1, at] - y
                power = bits(gain(self.radio, dx * dx + dy * dy, abs(z - points[2, at])))
                owner[i] = max(owner[i], np.int32(robot * (power > signal[i])))
                noise[i] += from_bits(min(power, signal[i]))
                signal[i] = max(power, signal[i])
        for i in range(size):
            self.owners[np.uintp(start + i)] = owner[i]
            self.rates[np.uintp(start + i)] = capacity(from_bits(signal[i]) / noise[i])


@stage
def _share_bands(self: Delay, demand: Demand, n_robots: int) -> None:
    owners, rates = self.owners, self.rates
    for robot in range(n_robots):
        load = np.int32(0)
        for i in range(len(owners)):
            load = np.int32(load + np.int32(demand.weight[i]) * (owners[i] == np.int32(robot)))
        share = f32(self.band / max(load * demand.clients_per_weight, 1.0))
        for i in range(len(owners)):
            rates[i] *= share if owners[i] == np.int32(robot) else f32(1)


@stage
def _sums(rates: np.ndarray, weight: np.ndarray) -> tuple[float, float, float]:
    """The weighted sums of the rates' inverses, of the rates, and of their squares."""
    sums = scratch((3, _LANES), np.float32)  # side by side, since one running sum cannot vectorise
    inverses = plain = squares = 0.0
    for start in range(0, len(rates), 64 * _LANES):
        sums[:] = 0
        stop = min(start + 64 * _LANES, len(rates))
        for first in range(start, stop - _LANES + 1, _LANES):
            for lane in range(_LANES):
                _add(sums, lane, rates, weight, first + lane)
        for lane in range((stop - start) % _LANES):
            _add(sums, lane, rates, weight, stop - 1 - lane)
        for lane in range(_LANES):
            inverses, plain = inverses + sums[0, lane], plain + sums[1, lane]
            squares += sums[2, lane]
    return inverses, plain, squares


@inlined
def _add(sums: np.ndarray, lane: int, rates: np.ndarray, weight: np.ndarray, point: int) -> None:
    rate, count = rates[np.uintp(point)], f32(weight[np.uintp(point)])
    sums[0, lane] += count / max(rate, f32(1e-20))
    sums[1, lane] += count * rate
    sums[2, lane] += count * rate * rate
