"""Shortest paths on a grid: 8-connected, with no cutting of corners. Cells are flat indices."""

import heapq

import numpy as np

from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import allocating_kernel, kernel

DIAGONAL = 2**0.5
_CELLS_PER_INTERRUPT = 16_384
_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))  # (rows, columns)


def legal_moves(free: np.ndarray) -> np.ndarray:
    """Per cell, a bit for each step that may be taken from it. The first four are straight."""
    height, width = free.shape
    padded = np.pad(free, 1)

    def free_at(down: int, right: int) -> np.ndarray:
        return padded[1 + down : 1 + down + height, 1 + right : 1 + right + width]

    moves = np.zeros(free.shape, np.uint8)
    for bit, (down, right) in enumerate(_STEPS):
        legal = free & free_at(down, right) & free_at(down, 0) & free_at(0, right)
        moves |= legal.astype(np.uint8) << bit
    return moves.ravel()


def step_offsets(width: int) -> np.ndarray:
    return np.array(_STEPS) @ (width, 1)


@allocating_kernel
def a_star(
    moves: np.ndarray, offsets: np.ndarray, start: int, goal: int, came_from: np.ndarray
) -> float:
    """The length of a shortest path, or infinity. `came_from` leads back from the goal."""
    width = offsets[1]
    goal_row, goal_column = divmod(goal, width)
    lengths = np.full(len(moves), np.inf)
    lengths[start] = 0.0
    frontier = [(0.0, -0.0, start)]  # among equal estimates, the longest path so far goes first
    n_popped = 0
    while frontier:
        n_popped += 1
        if n_popped % _CELLS_PER_INTERRUPT == 0:
            allow_interrupt()
        _, negated, cell = heapq.heappop(frontier)
        if cell == goal:
            break
        if -negated > lengths[cell]:
            continue
        for step in range(8):
            other, length = cell + offsets[step], lengths[cell] + (1.0 if step < 4 else DIAGONAL)
            if moves[cell] >> step & 1 and length < lengths[other] - 1e-9:
                lengths[other], came_from[other] = length, cell
                down, across = abs(other // width - goal_row), abs(other % width - goal_column)
                octile = max(down, across) + (DIAGONAL - 1) * min(down, across)
                heapq.heappush(frontier, (length + octile, -length, other))
    return lengths[goal]


@kernel
def flood(
    moves: np.ndarray, offsets: np.ndarray, start: int, lengths: np.ndarray, queues: np.ndarray
) -> None:
    """Dijkstra's search from one cell to all, into `lengths`, which starts infinite.

    Steps have two lengths, so two plain queues stay sorted, and stand in for a heap.
    """
    straight, slanted = queues[0], queues[1]
    straight[0], lengths[start] = start, 0.0
    next_straight, n_straight, next_slanted, n_slanted = 0, 1, 0, 0
    while next_straight < n_straight or next_slanted < n_slanted:
        if next_slanted == n_slanted or (
            next_straight < n_straight
            and lengths[straight[next_straight]] <= lengths[slanted[next_slanted]]
        ):
            cell, next_straight = straight[next_straight], next_straight + 1
        else:
            cell, next_slanted = slanted[next_slanted], next_slanted + 1
        legal, length = moves[cell], lengths[cell]
        for step in range(4):
            other = np.uint64(cell + offsets[step])
            if legal >> step & 1 and length + 1 < lengths[other] - 1e-9:
                lengths[other], straight[n_straight] = length + 1, other
                n_straight += 1
        for step in range(4, 8):
            other = np.uint64(cell + offsets[step])
            if legal >> step & 1 and length + DIAGONAL < lengths[other] - 1e-9:
                lengths[other], slanted[n_slanted] = length + DIAGONAL, other
                n_slanted += 1
