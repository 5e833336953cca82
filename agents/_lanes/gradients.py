"""The chain rule, as further steps on the same tape."""

import numpy as np
from numpy.typing import ArrayLike

from tatemae.agents._lanes import machine as m
from tatemae.agents._lanes.tape import FIRST_WEIGHT, Matrix, Step, Tape
from tatemae.agents._lanes.vectors import LANES
from tatemae.envs._core.state import Array


def backpropagate(tape: Tape, loss: int) -> None:
    """Record the steps that add the gradient of the slot `loss` to the weights' gradient."""
    owed = _terms(loss, m.REAL, m.ONE)
    for step in tape.steps[::-1]:
        if not step.outputs.size:
            continue
        first = step.outputs.flat[0]
        due = owed[0] >= first
        (slots, left, right), owed = owed[:, due], owed[:, ~due]
        if len(slots) and step.passes_gradient and step.inputs.size:
            slopes = tape.sums(step.outputs.size, slots - first, left, right).reshape(step.outputs.shape)
            terms = np.hstack(_through(tape, step, slopes))
            needed = (terms[1:] != m.ZERO).all(0) & ~np.isin(terms[0], [*tape.constants.values()])
            owed = np.hstack([owed, terms[:, needed]])
    slots, left, right = owed
    _add_totals(tape, tape.sums(tape.weights, slots - FIRST_WEIGHT, left, right), 0, 1)


def _terms(slots: ArrayLike, left: ArrayLike, right: ArrayLike) -> Array:
    """`[3, terms]`: each slot's slope is owed the product of two others."""
    return np.stack(np.broadcast_arrays(slots, left, right)).reshape(3, -1)


def _through(tape: Tape, step: Step, slopes: Array) -> list[Array]:
    """What a step owes its inputs, given the slopes of its outputs."""
    a, b = step.inputs[:, ::2], step.inputs[:, 1::2]
    match step.kind:
        case m.DOT:
            return [_terms(a, slopes, b), _terms(b, slopes, a)]
        case m.DENSE | m.RECTIFIED:
            return _through_layer(tape, step, slopes)
        case m.MAXIMUM | m.MINIMUM:
            is_a = tape.lanewise(m.GREATER, *((a, b) if step.kind == m.MAXIMUM else (b, a)))
            return [_terms(a, slopes, is_a), _terms(b, slopes, tape.add(m.ONE, is_a, -1))]
        case m.DIVIDE:
            over_b = tape.lanewise(m.DIVIDE, slopes, b)
            return [_terms(a, over_b, m.ONE), _terms(b, over_b, tape.add(m.ZERO, step.outputs, -1))]
        case m.EXP:
            return [_terms(a, slopes, step.outputs)]
        case m.LOG:
            return [_terms(a, tape.lanewise(m.DIVIDE, slopes, a), m.ONE)]
        case _:
            assert step.kind in (m.GREATER, m.EQUAL)
            return [_terms(a, m.ZERO, m.ZERO)]


def _through_layer(tape: Tape, step: Step, slopes: Array) -> list[Array]:
    units, rows = (slopes != m.ZERO).any(1), slopes.shape[1]
    slopes, inputs, plus = slopes[units], step.inputs[units, :-rows], step.inputs[units, -rows:]
    if step.kind == m.RECTIFIED:
        slopes = tape.lanewise(m.GATE, slopes, step.outputs[units])
    address, down, across = step.matrix
    whole = inputs.shape[1] // LANES * LANES
    tape.record(m.OUTER, np.hstack([slopes, inputs[:, :whole]]), 0, Matrix(address, rows, down))
    for column in range(whole, inputs.shape[1]):
        _add_totals(tape, tape.dot(slopes.T, inputs[:, column]), address + column, down)
    back = tape.linear(slopes, Matrix(address, across, down), np.full_like(inputs, m.ZERO))
    return [_terms(inputs, back, m.ONE), _terms(plus, slopes, m.ONE)]


def _add_totals(tape: Tape, slopes: Array, address: int, stride: int) -> None:
    """Add the slopes to the gradient at `address`, `address + stride` and so on."""
    places = np.flatnonzero(slopes != m.ZERO)
    for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else ():
        tape.record(m.TOTAL, slopes[run, None], 0, Matrix(address + run[0] * stride, 0, stride))
