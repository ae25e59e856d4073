"""What robots tell each other.

In each step a robot writes a report: its place, the time, and a coreset of what it senses. It keeps
the latest report of each of its nearest team-mates, and sends all that it holds in the next step.
So a report travels one hop a step, and is kept once by however many ways it arrives.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import Record, record_type
from coreset_gym.core.streams import below, noise, random_bits, scramble
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.state import Team
from coreset_gym.coverage.views.mates import NOBODY, find_mates
from coreset_gym.coverage.views.senses import Senses, locate_clients, pad, sense, summarise
from coreset_gym.geometry.distances import Axes
from coreset_gym.geometry.grid import enlist


class Reports(NamedTuple):
    """What one robot holds: its own report, those of others, and then empty places."""

    heads: np.ndarray  # (reports,) records: its `origin` or NOBODY, and where that was at `step`
    points: np.ndarray  # (reports, message_size) records, of which the head's `n_points` count


class Radio(NamedTuple):
    reach: float
    loss: float
    samples: bool  # a report holds a uniform sample, in place of a coreset
    max_speed: float
    heard: np.ndarray  # (robots, neighbours) int32, whose messages arrived in this step
    held: Reports  # (2, robots, ...): in even steps and in odd ones
    senses: Senses

    @staticmethod
    def new(problem: Any, n_worlds: int, n_seats: int) -> Radio:
        config, n_axes, size = problem.config, len(problem.axes), problem.config.message_size
        exact, rough = ("f8", (n_axes,)), ("f4", (n_axes,))
        head = record_type(step="i8", origin="i4", n_points="i4", position=exact, velocity=rough)
        point = record_type(position=rough, velocity=rough, weight="f4")
        shape = n_worlds, 2, problem.n_robots, 1 + problem.n_neighbours
        return Radio(
            reach=config.comm_range / problem.frame.scale,
            loss=float(config.comm_loss),
            samples=config.message_kind == "uniform",
            max_speed=float(np.max(config.max_speed)) / problem.frame.scale,
            heard=np.full((n_worlds, problem.n_robots, problem.n_neighbours), NOBODY, np.int32),
            held=Reports(np.zeros(shape, head), np.zeros((*shape, size), point)),
            senses=Senses.new(problem, n_worlds, n_seats, size),
        )


@inlined
def talk(
    radio: Radio | None, team: Team, clients: Clients, stream: np.ndarray, readings: Record
) -> None:
    """Once in each step, after all moves. The stream gives one number a step under any policy."""
    if radio is not None:
        _talk(radio, team, clients, random_bits(stream), readings)


@kernel
def _talk(radio: Radio, team: Team, clients: Clients, key: np.uint64, readings: Record) -> None:
    axes, robots, steps = clients.axes, team.nodes[: len(team.velocity)], readings.steps
    now, before = row(radio.held, steps % 2), row(radio.held, 1 - steps % 2)
    if steps == 0:
        readings.points_sent = 0
        for heads in before.heads:
            for head in heads:
                head.origin, head.n_points = NOBODY, 0
    find_mates(axes, robots, radio.reach, radio.heard)
    readings.points_sent += _count_sent(radio.heard, before)
    _lose_some(radio.heard, radio.loss, np.uint32(key >> np.uint64(32)))
    _pass_on(axes, radio, robots, steps, before, now)
    locate_clients(radio.senses.grid, clients)
    stream = scratch(1, np.uint64)
    for robot in range(len(robots)):
        head, stream[0] = now.heads[robot, 0], scramble(key ^ np.uint64(robot))
        head.origin, head.step = robot, steps
        for axis in range(len(axes)):
            head.position[axis] = robots[robot, axis]
            head.velocity[axis] = team.velocity[robot, axis]
        head.n_points = _report(radio, clients, robots[robot], stream, now.points[robot, 0])


@inlined
def _count_sent(mates: np.ndarray, held: Reports) -> int:
    """A robot to which any listen broadcasts once."""
    has_sent, count = scratch(len(mates), np.bool_), 0
    has_sent[:] = False
    for senders in mates:
        for sender in senders:
            if sender != NOBODY and not has_sent[sender]:
                has_sent[sender] = True
                for head in held.heads[sender]:
                    count += head.n_points
    return count


@inlined
def _lose_some(mates: np.ndarray, loss: float, key: np.uint32) -> None:
    """The fate of a message follows from the step and the pair, and from nothing else."""
    for robot in range(len(mates) if loss > 0 else 0):
        count = 0
        for rank in range(mates.shape[1]):
            sender, mates[robot, rank] = mates[robot, rank], NOBODY
            if sender != NOBODY and noise(key, robot * len(mates) + sender) >= loss * 2.0**32:
                mates[robot, count] = sender
                count += 1


@kernel
def _pass_on(
    axes: Axes, radio: Radio, robots: np.ndarray, steps: int, before: Reports, now: Reports
) -> None:
    """Each keeps the latest reports of those who must be nearest, had they fled since."""
    n_kept, origins = radio.heard.shape[1], scratch(len(robots), np.int32)
    latest = scratch((len(robots), 3), np.int64)  # per origin: a step, who holds that, and where
    kept, bounds = scratch(n_kept, np.int32), scratch(n_kept, np.float64)
    latest[:] = NOBODY
    for robot in range(len(robots)):
        n_origins = _note(before.heads, robot, robot, latest, origins, 0)
        for sender in radio.heard[robot]:
            if sender != NOBODY:
                n_origins = _note(before.heads, int(sender), robot, latest, origins, n_origins)
        count = 0
        for origin in origins[:n_origins]:
            head = before.heads[latest[origin, 1], latest[origin, 2]]
            way = math.sqrt(square_to(axes, head, robots[robot]))
            count = enlist(kept, bounds, count, origin, way + radio.max_speed * (steps - head.step))
            latest[origin, 0] = NOBODY
        for rank in range(count):
            holder, place = latest[kept[rank], 1], latest[kept[rank], 2]
            now.heads[robot, 1 + rank] = before.heads[holder, place]
            for i in range(before.heads[holder, place].n_points):
                now.points[robot, 1 + rank, i] = before.points[holder, place, i]
        for head in now.heads[robot, 1 + count :]:
            head.origin, head.n_points = NOBODY, 0


@inlined
def _note(
    heads: np.ndarray, holder: int, robot: int, latest: np.ndarray, origins: np.ndarray, count: int
) -> int:
    """Enter what one holder has of others than `robot`. Returns the new number of origins."""
    for place in range(heads.shape[1]):
        head = heads[holder, place]
        if head.origin == NOBODY:
            break
        best = latest[np.uint32(head.origin)]
        if head.origin != robot and head.step > best[0]:
            origins[count] = head.origin
            count += best[0] == NOBODY
            best[0], best[1], best[2] = head.step, holder, place
    return count


@inlined
def square_to(axes: Axes, entry: Record, place: np.ndarray) -> float:
    """From the position of a report's head, or of one of its points."""
    square = 0.0
    for axis in range(len(axes)):
        square += (np.float64(entry.position[axis]) - place[axis]) ** 2
    return square


@kernel
def _report(
    radio: Radio, clients: Clients, place: np.ndarray, stream: np.ndarray, points: np.ndarray
) -> int:
    """Write the points of a robot's own report. Returns their number."""
    axes, senses = clients.axes, radio.senses
    count = sense(senses, clients, place) if len(points) else 0
    if count == 0:
        return 0
    if radio.samples:
        size = _sample(senses, count, stream)
    else:
        first = _most_central(axes, senses.points, count)
        size, _ = summarise(axes, senses, pad(axes, senses.points, count), count, first)
    for i in range(size):
        point, seat = points[i], senses.seats[senses.chosen[i]]
        point.weight = senses.weights[i]
        for axis in range(len(axes)):
            point.position[axis] = clients.position[axis, seat]
            point.velocity[axis] = clients.velocity[axis, seat]
    return size


@inlined
def _sample(senses: Senses, count: int, stream: np.ndarray) -> int:
    """Shuffle some seats to the front, and give them equal weights."""
    seats, size = senses.seats, min(count, len(senses.chosen))
    for i in range(size):
        other = i + below(stream, count - i)
        seats[i], seats[other] = seats[other], seats[i]
        senses.chosen[i], senses.weights[i] = i, count / size
    return size


@inlined
def _most_central(axes: Axes, points: np.ndarray, count: int) -> int:
    """The point nearest to the mean. With so few in a report, the first should be typical."""
    mean, best, least = scratch(len(axes), np.float64), 0, np.inf
    for axis in range(len(axes)):
        mean[axis] = points[axis, :count].sum() / count
    for i in range(count):
        square = 0.0
        for axis in range(len(axes)):
            square += (points[axis, i] - mean[axis]) ** 2
        if square < least:
            best, least = i, square
    return best
