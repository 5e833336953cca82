"""The chain rule, as further steps on the same tape."""

import numpy as np
from numpy.typing import ArrayLike

from tatemae.agents.networks.jit import machine as m
from tatemae.agents.networks.jit.tape import FIRST_WEIGHT, Matrix, Step, Tape
from tatemae.agents.networks.jit.vectors import LANES
from tatemae.envs.engine.state import Array


def backpropagate(tape: Tape, loss: int) -> None:
    """Record the steps that add the gradient of the slot `loss` to the weights' gradient."""
    pending = _terms(loss, m.REAL, m.ONE)
    for step in tape.steps[::-1]:
        if not step.outputs.size:
            continue
        first = step.outputs.flat[0]
        due = pending[0] >= first
        (slots, left, right), pending = pending[:, due], pending[:, ~due]
        if len(slots) and step.passes_gradient and step.inputs.size:
            gradients = tape.sums(step.outputs.size, slots - first, left, right).reshape(step.outputs.shape)
            terms = np.hstack(_through(tape, step, gradients))
            needed = (terms[1:] != m.ZERO).all(0) & ~np.isin(terms[0], [*tape.constants.values()])
            pending = np.hstack([pending, terms[:, needed]])
    slots, left, right = pending
    _add_totals(tape, tape.sums(tape.weights, slots - FIRST_WEIGHT, left, right), 0, 1)


def _terms(slots: ArrayLike, left: ArrayLike, right: ArrayLike) -> Array:
    """`[3, terms]`: a slot, and two others whose product is to be added to its gradient."""
    return np.stack(np.broadcast_arrays(slots, left, right)).reshape(3, -1)


def _through(tape: Tape, step: Step, gradients: Array) -> list[Array]:
    """The terms that a step adds to its inputs' gradients, given those of its outputs."""
    a, b = step.inputs[:, ::2], step.inputs[:, 1::2]
    match step.kind:
        case m.DOT:
            return [_terms(a, gradients, b), _terms(b, gradients, a)]
        case m.DENSE | m.RECTIFIED:
            return _through_layer(tape, step, gradients)
        case m.MAXIMUM | m.MINIMUM:
            is_a = tape.lanewise(m.GREATER, *((a, b) if step.kind == m.MAXIMUM else (b, a)))
            return [_terms(a, gradients, is_a), _terms(b, gradients, tape.add(m.ONE, is_a, -1))]
        case m.DIVIDE:
            over_b = tape.lanewise(m.DIVIDE, gradients, b)
            return [_terms(a, over_b, m.ONE), _terms(b, over_b, tape.add(m.ZERO, step.outputs, -1))]
        case m.EXP:
            return [_terms(a, gradients, step.outputs)]
        case m.LOG:
            return [_terms(a, tape.lanewise(m.DIVIDE, gradients, a), m.ONE)]
        case _:
            assert step.kind in (m.GREATER, m.EQUAL)
            return [_terms(a, m.ZERO, m.ZERO)]


def _through_layer(tape: Tape, step: Step, gradients: Array) -> list[Array]:
    units, rows = (gradients != m.ZERO).any(1), gradients.shape[1]
    gradients, inputs, plus = gradients[units], step.inputs[units, :-rows], step.inputs[units, -rows:]
    if step.kind == m.RECTIFIED:
        gradients = tape.lanewise(m.GATE, gradients, step.outputs[units])
    address, down, across = step.matrix
    whole = inputs.shape[1] // LANES * LANES
    tape.record(m.OUTER, np.hstack([gradients, inputs[:, :whole]]), 0, Matrix(address, rows, down))
    for column in range(whole, inputs.shape[1]):
        _add_totals(tape, tape.dot(gradients.T, inputs[:, column]), address + column, down)
    back = tape.linear(gradients, Matrix(address, across, down), np.full_like(inputs, m.ZERO))
    return [_terms(inputs, back, m.ONE), _terms(plus, gradients, m.ONE)]


def _add_totals(tape: Tape, gradients: Array, address: int, stride: int) -> None:
    """Add these to the weights' gradient at `address`, `address + stride` and so on."""
    places = np.flatnonzero(gradients != m.ZERO)
    for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else ():
        tape.record(m.TOTAL, gradients[run, None], 0, Matrix(address + run[0] * stride, 0, stride))
