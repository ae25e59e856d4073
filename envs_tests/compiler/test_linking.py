"""The compiler's machinery leans on Numba's internals, so a new Numba must pass these."""

import pickle
import re

import gymnasium as gym
import numba
import numpy as np
import pytest

import coreset_gym  # noqa: F401
from coreset_gym.compiler.jit import allocating_kernel, kernel
from coreset_gym.compiler.linking import Program
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import CACHE_LINE, aligned
from coreset_gym.coresets.net.ties import measure
from coreset_gym.geometry.nearest import cover

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


@allocating_kernel
def total_below(count):
    if count < 0:
        raise ValueError("no negative counts")
    return np.arange(count).sum()


@kernel
def totals(count):
    return total_below(3) + total_below(4) + total_below(count)


def afresh(function, *arguments):
    """The optimised IR of a kernel, which a cached one no longer shows."""
    program = Program(function.py_func, **function.targetoptions)
    program(*arguments)
    return program.inspect_llvm(program.signatures[0])


def test_a_callee_is_compiled_once_and_may_allocate_and_raise():
    afresh(totals, 5)
    assert totals(5) == 3 + 6 + 10
    assert len(total_below.py_func.fragment.signatures) == 1
    with pytest.raises(ValueError, match="no negative counts"):
        totals(-1)


def test_a_kernel_pickles_by_name():
    assert pickle.loads(pickle.dumps(totals)) is totals


def test_the_loops_over_clients_are_vectorised():
    env = gym.make("CoresetGym/Depots-v0")
    env.reset(seed=0)
    world = row(env.unwrapped.worlds.state, 0)
    clients, robots = world.clients, world.team.nodes
    for function, *arguments in [
        (type(world.motion).move, world.motion, clients, world.streams[0]),
        (measure, world.compressor.ties, clients, world.coreset, np.float32(1)),
        (cover, clients.axes, clients.position, clients.present, robots, -1.0, None),
    ]:
        assert re.search(r"fsub [\w ]*<\d+ x float>", afresh(function, *arguments))


def test_aligned_arrays_are_zeros_on_a_cache_line():
    for shape in [(1,), (3, 2, 7), (64, 2000)]:
        array = aligned(shape, np.float32)
        assert (array.shape, array.ctypes.data % CACHE_LINE, array.any()) == (shape, 0, False)
