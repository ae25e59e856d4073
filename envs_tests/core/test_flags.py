import numpy as np
import pytest

from coreset_gym.compiler.jit import kernel
from coreset_gym.core.flags import SPARE, list_flags


@kernel
def compiled(flags, size, first, found, count):
    return list_flags(flags, size, first, found, count)


@pytest.mark.parametrize("function", [list_flags, compiled])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_the_list_is_numpys_and_stays_within_its_spare_room(function, share):
    flags = (np.random.default_rng(0).random(256) < share).view(np.uint8)
    for size in (0, 1, 63, 64, 65, 200, 256):
        found = np.full(400, -7, np.int32)
        with np.errstate(over="ignore"):
            count = function(flags, size, 1000, found, 3)
        assert found[:count].tolist() == [-7] * 3 + (1000 + np.flatnonzero(flags[:size])).tolist()
        assert (found[count + SPARE :] == -7).all()
