"""What we register with Numba leaves other people's functions as they were."""

from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.extending import overload_method

import coreset_gym.coresets.net
import coreset_gym.coverage.motion.groups  # noqa: F401
from coreset_gym.compiler import jit
from coreset_gym.compiler.jit import kernel, part

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def test_fields_may_bear_the_names_of_our_methods():
    names = sorted(jit._METHODS)
    assert {"start", "move", "update"} <= set(names)
    theirs = NamedTuple("Theirs", [(name, float) for name in names])(0.5, *range(1, len(names)))
    read = eval(f"lambda it: ({', '.join(f'it.{name}' for name in names)})")
    assert numba.njit(read)(theirs) == tuple(theirs)


class Walker(NamedTuple):
    place: int


@overload_method(numba.types.NamedUniTuple, "move")
def _move(self, step):
    return lambda self, step: self.place + step


def test_others_may_give_their_tuples_methods_of_those_names():
    assert numba.njit(lambda walker: walker.move(2))(Walker(5)) == 7


def test_numbas_own_methods_and_options_stay():
    @numba.njit
    def ordinary(values):
        seen = {1}
        seen.update({2})
        return np.isnan(values), len(seen), range(3, 5).start

    flags, *rest = ordinary(np.array([np.nan, 1]))
    assert (list(flags), rest) == ([True, False], [2, 3])


@part
class Span(NamedTuple):
    start: int
    stop: int

    @kernel
    def count_between(self):
        return self.stop - self.start


def test_a_part_may_have_a_field_that_is_another_parts_method():
    assert Span(2, 7).count_between() == 5
