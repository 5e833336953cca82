"""Flat records."""

import numpy as np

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
