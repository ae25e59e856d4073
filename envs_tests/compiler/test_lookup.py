import numba
import numpy as np
import pytest

from coreset_gym.compiler.jit import kernel
from coreset_gym.compiler.lookup import PAGE, look_up


@kernel
def compiled(table, keys, out):
    return look_up(table, keys, out)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("pages", [1, 2, 3, 8, 9])
def test_what_is_looked_up_is_numpys_and_the_rest_is_untouched(pages, dtype):
    rng = np.random.default_rng(pages)
    table = rng.random(pages * PAGE).astype(dtype)
    features = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()[2]
    in_registers = pages <= 8 and dtype is np.float32
    if in_registers and "+avx512f" not in features:
        pytest.skip("this processor has no AVX-512")
    for size in (0, 15, 16, 17, 1000):
        keys, out = rng.integers(-1, len(table), size, np.int32), np.full(1024, -7, np.float32)
        count = compiled(table, keys, out)
        assert count == size // 16 * 16 * in_registers
        assert ((out[:count] == table[keys[:count]]) | (keys[:count] < 0)).all()
        assert (out[count:] == -7).all()
