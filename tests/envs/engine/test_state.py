"""Flat records."""

import pickle

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tatemae.envs.engine.dice import derive, mix
from tatemae.envs.engine.state import blank, record_type, same_records


def test_records_are_the_same_exactly_when_numpy_says_so_whatever_their_padding():
    inner = record_type(small="i1", large="i4")
    kind = record_type(first="i1", inner=inner, many=(inner, 2), grid=("i2", (2, 3)))
    zeros, verdicts = blank(kind), set()
    for byte in range(kind.itemsize):
        changed = blank(kind)
        changed.view(np.uint8)[byte] = 1
        assert same_records(zeros, changed) == (zeros == changed).all()
        verdicts.add(same_records(zeros, changed))
    assert verdicts == {True, False} and not same_records(zeros, blank(kind, 2))


def test_a_records_fields_are_attributes_and_those_of_other_records_are_not():
    record_type(elsewhere="i1")
    records = blank(record_type(inner=record_type(small="i1"), row=("i2", 3)))
    record = records[0]
    record.inner.small, record.row[1] = 5, 7
    assert (records["inner"]["small"].tolist(), records["row"].tolist()) == ([5], [[0, 7, 0]])
    assert not hasattr(record, "elsewhere")
    assert pickle.loads(pickle.dumps(records))[0].inner.small == 5


@given(arrays(np.uint64, array_shapes(max_side=3)), st.integers(0, 2**64 - 1), st.booleans())
@settings(deadline=None)
def test_keys_are_derived_as_the_kernels_mix_them(indices, key, backwards):
    indices = indices.T if backwards else indices
    before, seats = indices.copy(), np.arange(2).reshape(2, *[1] * indices.ndim)
    expected = [
        [mix(np.uint64(mix(np.uint64(key), index)), seat) for index in indices.ravel()] for seat in range(2)
    ]
    assert derive(key, indices, seats).reshape(2, -1).tolist() == expected
    derive(indices, key)
    assert np.array_equal(indices, before)
