"""Kernels that only other kernels call."""

import gc
import pickle
import subprocess
import sys

import numpy as np
import pytest

from tatemae.envs._core.compiler import Kernel, compile_clock


@Kernel
def halve(values, place):
    if place >= len(values):
        raise IndexError("no such place")
    return values[place:] / 2


@Kernel
def first_half(values, place):
    return halve(values, place)[0]


@Kernel
def is_even(number):
    return True if number == 0 else is_odd(number - 1)


@Kernel
def is_odd(number):
    return False if number == 0 else is_even(number - 1)


@Kernel
def factorial(number):
    return 1 if number < 2 else number * factorial(number - 1)


@Kernel
def both(number):
    return factorial(number), is_even(number)


def test_a_kernel_that_only_kernels_call_gets_no_entry_of_its_own_until_python_calls_it():
    with compile_clock() as compiling:
        assert compiling() == 0
        assert first_half(np.arange(4.0), 3) == 1.5
    assert compiling() > 0 and gc.isenabled()
    assert not halve.signatures
    with pytest.raises(IndexError, match="no such place"):
        first_half(np.arange(4.0), 4)
    assert halve(np.arange(4.0), 2).tolist() == [1, 1.5]


def test_kernels_may_call_themselves_and_each_other():
    assert (both(5), both(4), is_odd(7), factorial(3)) == ((120, False), (24, True), True, 6)


def test_a_kernel_can_be_sent_to_a_process_that_lacks_it():
    parcel = pickle.dumps(Kernel(lambda number: number + 1))
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(1))"
    assert subprocess.check_output([sys.executable, "-c", script], input=parcel).strip() == b"2"
