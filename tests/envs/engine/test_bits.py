"""The bit tricks and memory hints change no result."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numba import njit

from tatemae.agents.bot import draw_actions
from tatemae.envs.compile.bits import count_bits, lowest_bit, nth_bit
from tatemae.envs.compile.planes import read_bits, write_bits, write_scaled
from tatemae.envs.engine import batch as batch_module
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.pick import pick_legal
from tests.envs.helpers import every_table, random_actions


@njit
def count_and_lowest(bits):
    return count_bits(bits), lowest_bit(bits)


@given(st.sets(st.integers(0, 62), min_size=1))
def test_an_integer_reads_as_its_set_of_bits(members):
    bits = sum(1 << member for member in members)
    assert count_and_lowest(bits) == count_and_lowest.py_func(bits) == (len(members), min(members))
    assert [nth_bit(bits, index) for index in range(len(members))] == sorted(members)


@given(st.integers(1, 400), st.floats(0, 1))
@example(64, 1.0)
@example(320, 0.01)
def test_picking_from_a_mask_equals_drawing_with_equal_weights(width, density):
    masks = (np.random.default_rng(width).random((50, width)) < density).astype(np.int8)
    keys, picked, drawn = derive(width, np.arange(50)), np.empty(50, np.int64), np.empty(50, np.int64)
    pick_legal(masks, keys, 0, picked)
    draw_actions(masks.astype(np.float32), keys, drawn)
    assert picked.tolist() == drawn.tolist()


@every_table
@pytest.mark.parametrize("threads", [1, 2])
def test_tensors_streamed_past_the_cache_equal_those_written_in_place(table, threads, monkeypatch):
    plain = table.batch(37)
    monkeypatch.setattr(batch_module, "CACHED_BYTES", 0)
    streamed = table.batch(37, threads=threads)
    step, _, generator = plain.reset(), streamed.reset(), np.random.default_rng(0)
    for _ in range(200):
        actions = random_actions(step.action_mask, generator)
        step = plain.step(actions)
        assert all(map(np.array_equal, step, streamed.step(actions)))


@njit
def vectorised(out, values, count, bits):
    write_scaled(out, 3, values, count, 0.25)
    write_bits(out, 70, bits, 25)
    write_bits(out, 100, bits, 3)
    write_bits(out, 110, bits, 8)
    write_bits(out, 120, bits, 48)
    return read_bits(values, 1, count)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@given(st.lists(st.integers(-128, 127) | st.just(0), max_size=63), st.integers(-(2**62), 2**62))
def test_vector_loads_and_stores_equal_the_plain_loops(dtype, values, bits):
    outs, padded = np.full((2, 170), 9, dtype), np.array([*values, 1, 1], np.int8)
    assert vectorised(outs[0], padded, len(values), bits) == vectorised.py_func(
        outs[1], padded, len(values), bits
    )
    assert np.array_equal(*outs)
