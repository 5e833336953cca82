"""A stand-in for a tensor of one row. It holds slots in place of numbers, and records what is done to it.

It knows only the operations that the built-in networks and the trainer use.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partialmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tatemae.agents.networks.jit import machine as m
from tatemae.agents.networks.jit.tape import FIRST_WEIGHT, Matrix, Tape
from tatemae.envs.engine.state import Array

# torch does these to the slots as it would to numbers. Padding is right as the slot ZERO is number 0.
REARRANGING = {
    *("__getitem__", "chunk", "index_select", "unbind"),
    *("cat", "expand", "flatten", "pad", "stack", "transpose", "unflatten"),
}


class Recording(Tape):
    def __init__(self, parameters: list[Tensor]) -> None:
        starts = np.cumsum([0, *(parameter.numel() for parameter in parameters)]).tolist()
        super().__init__(starts[-1])
        self.addresses = dict(zip(map(id, parameters), starts, strict=False))

    def slots(self, value: Any) -> Array:
        """The slots of a symbol, a parameter or a constant."""
        if isinstance(value, Symbol):
            return value.slots
        if id(value) in self.addresses:
            first = FIRST_WEIGHT + self.addresses[id(value)]
            return np.arange(first, first + value.numel()).reshape(value.shape)
        return self.constant(value.numpy() if isinstance(value, Tensor) else value)


class Symbol:
    device = torch.device("cpu")

    def __init__(self, tape: Recording, slots: Array) -> None:
        self.tape, self.slots = tape, np.asarray(slots)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        first, *rest = args
        listed = isinstance(first, list | tuple)
        tape = next(part.tape for part in (first if listed else args) if isinstance(part, Symbol))
        if function.__name__ in REARRANGING:
            _check_rearranging(function.__name__, rest, kwargs or {})
            tensors = [torch.tensor(tape.slots(part)) for part in (first if listed else [first])]
            result = function(tensors if listed else tensors[0], *rest, **kwargs or {})
            if isinstance(result, Tensor):
                return Symbol(tape, result.numpy())
            return tuple(Symbol(tape, part.numpy()) for part in result)
        first = first if isinstance(first, Symbol) else Symbol(tape, tape.slots(first))
        return getattr(first, function.__name__)(*rest, **kwargs or {})

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in REARRANGING:
            raise AttributeError(f"{name} cannot be recorded")
        return lambda *args, **kwargs: self.__torch_function__(
            getattr(Tensor, name), (), (self, *args), kwargs
        )

    def __getitem__(self, index: Any) -> Any:
        return self.__getattr__("__getitem__")(index)

    def __len__(self) -> int:
        return len(self.slots)

    def __bool__(self) -> bool:
        raise TypeError("a branch on a tensor's value cannot be recorded")

    def __iter__(self) -> Any:
        raise TypeError("a loop over the rows cannot be recorded")

    def __eq__(self, other: object) -> Any:
        return self.eq(other)

    def __ne__(self, other: object) -> Any:
        return 1 - self.eq(other)

    def __gt__(self, other: object) -> Any:
        return self.gt(other)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.slots.shape

    def float(self) -> Symbol:
        return self

    def detach(self) -> Symbol:
        copy = self._lanewise(m.MAXIMUM, self)
        self.tape.steps[-1].passes_gradient = False
        return copy

    def _lanewise(self, kind: int, *others: Any) -> Symbol:
        return Symbol(self.tape, self.tape.lanewise(kind, self.slots, *map(self.tape.slots, others)))

    exp, log = partialmethod(_lanewise, m.EXP), partialmethod(_lanewise, m.LOG)
    maximum, minimum = partialmethod(_lanewise, m.MAXIMUM), partialmethod(_lanewise, m.MINIMUM)
    eq, gt = partialmethod(_lanewise, m.EQUAL), partialmethod(_lanewise, m.GREATER)

    def add(self, other: Any, alpha: Any = 1) -> Symbol:
        return Symbol(self.tape, self.tape.add(self.slots, self.tape.slots(other), alpha))

    def mul(self, other: Any) -> Symbol:
        return Symbol(self.tape, self.tape.multiply(self.slots, self.tape.slots(other)))

    def __add__(self, other: Any) -> Symbol:
        return self.add(other)

    def __sub__(self, other: Any) -> Symbol:
        return self.add(other, -1)

    def __rsub__(self, other: Any) -> Symbol:
        return Symbol(self.tape, self.tape.slots(other)).add(self, -1)

    def __neg__(self) -> Symbol:
        return self.mul(-1)

    def __truediv__(self, other: Any) -> Symbol:
        return self._lanewise(m.DIVIDE, other)

    def __matmul__(self, other: Symbol) -> Symbol:
        columns = other.slots.swapaxes(-1, -2)[..., None, :, :]
        return Symbol(self.tape, self.tape.dot(self.slots[..., None, :], columns))

    __radd__, __mul__, __rmul__ = __add__, mul, mul

    def index_add(self, dim: int, rows: Tensor, other: Symbol) -> Symbol:
        assert (dim, rows.tolist()) == (0, [0])
        return self.add(other)

    def square(self) -> Symbol:
        return self.mul(self)

    def relu(self, inplace: bool = False) -> Symbol:
        return self._lanewise(m.MAXIMUM, 0)

    def clamp(self, *, min: Any) -> Symbol:
        return self._lanewise(m.MAXIMUM, min)

    def sum(self, dim: int | None = None, keepdim: bool = False, scale: Any = 1) -> Symbol:
        last = self.slots.ravel() if dim is None else np.moveaxis(self.slots, dim, -1)
        sums = self.tape.dot(last, self.tape.constant(scale))
        return Symbol(self.tape, np.expand_dims(sums, dim or 0) if keepdim else sums)

    def mean(self, dim: int | None = None, keepdim: bool = False) -> Symbol:
        return self.sum(dim, keepdim, 1 / (self.slots.size if dim is None else self.shape[dim]))

    def amax(self, dim: int, keepdim: bool = False) -> Symbol:
        left = np.moveaxis(self.slots, dim, 0)
        while half := len(left) // 2:
            left = np.concatenate(
                [self.tape.lanewise(m.MAXIMUM, left[:half], left[-half:]), left[half:-half]]
            )
        return Symbol(self.tape, np.moveaxis(left, 0, dim) if keepdim else left[0])

    def softmax(self, dim: int) -> Symbol:
        weights: Symbol = (self - self.amax(dim, True).detach()).exp()
        over_sum = self.tape.lanewise(m.DIVIDE, m.ONE, weights.sum(dim, True).slots)
        return weights.mul(Symbol(self.tape, over_sum))

    def log_softmax(self, dim: int) -> Symbol:
        lowered = self - self.amax(dim, True).detach()
        return lowered.add(lowered.exp().sum(dim, True).log(), -1)

    def linear(self, weight: Tensor, bias: Tensor | None = None) -> Symbol:
        matrix = Matrix(self.tape.addresses[id(weight)], weight.shape[1], 1)
        return _Layer(self, matrix, self.tape.slots(torch.zeros(len(weight)) if bias is None else bias))


def _check_rearranging(name: str, arguments: list[Any], keywords: dict[str, Any]) -> None:
    given = [*arguments, *keywords.values()]
    given += [each for part in given if isinstance(part, list | tuple) for each in part]
    if any(isinstance(each, Symbol) for each in given):
        raise TypeError("indexing by an input cannot be recorded: multiply by a one-hot vector")
    if name == "pad" and (keywords.get("value") or any(arguments[2:])):
        raise TypeError("pad with a value other than 0 cannot be recorded")


class _Layer(Symbol):
    """A linear layer that is recorded late, so that what is added to it and a ReLU join the same step."""

    def __init__(self, inputs: Symbol, matrix: Matrix, plus: Array) -> None:
        self.tape, self._inputs, self._matrix, self._plus = inputs.tape, inputs, matrix, plus

    def _record(self, rectified: bool) -> Array:
        inputs, rows = self._inputs.slots, self._plus.shape[-1]
        plus = np.broadcast_to(self._plus, (*inputs.shape[:-1], rows))
        flat = inputs.reshape(-1, inputs.shape[-1])
        return self.tape.linear(flat, self._matrix, plus.reshape(-1, rows), rectified).reshape(plus.shape)

    @cached_property
    def slots(self) -> Array:  # type: ignore[override]
        return self._record(False)

    def add(self, other: Any, alpha: Any = 1) -> Symbol:
        return _Layer(self._inputs, self._matrix, self.tape.add(self._plus, self.tape.slots(other), alpha))

    def relu(self, inplace: bool = False) -> Symbol:
        return Symbol(self.tape, self._record(True))
