"""The solver's vector arithmetic gives what its plain form gives."""

import numpy as np
import pytest
from numba import njit

from tatemae.agents.games.sasanqua.solver import lanes


@njit
def every_operation(rows, bars, shifts, amounts, size):
    lanes.add_scaled(rows[0], rows[1], shifts, 2, size)
    sums = lanes.dot(rows[0], rows[1], size), lanes.total(rows[2], size)
    lanes.share_out(amounts, rows, shifts, bars, 3, size)
    lanes.clear(rows[3], size)
    return sums


@pytest.mark.parametrize("size", [16, 48])
def test_compiled_and_plain_arithmetic_agree(size):
    generator = np.random.default_rng(size)
    rows = generator.normal(0, 3, (4, 64)).astype(np.float32)
    bars = np.where(generator.random((4, 64)) < 0.3, -1e6, 0).astype(np.float32)
    bars[1] = 0
    given, plain = (bars, rows[0, :4].copy(), generator.random(64, np.float32), size), rows.copy()
    assert every_operation(rows, *given) == pytest.approx(every_operation.py_func(plain, *given), rel=1e-4)
    assert rows == pytest.approx(plain, abs=1e-5)
