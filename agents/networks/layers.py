"""Layers that treat rivals alike, so that one network plays every number of players."""

import torch
from torch import Tensor, nn


def small_linear(inputs: int, outputs: int) -> nn.Linear:
    """An output layer with a small initial scale, so that it starts near zero."""
    layer = nn.Linear(inputs, outputs)
    with torch.no_grad():
        layer.weight.mul_(0.1)
        layer.bias.zero_()
    return layer


def one_hot(numbers: Tensor, size: int) -> Tensor:
    """A last axis of zeros, with a one at each number. Multiplying by it stands in for indexing."""
    return numbers[..., None].eq(torch.arange(size, device=numbers.device)).float()


class SeatEncoder(nn.Module):
    """From `[views, seats, inputs]`, a summary of the whole table and of each seat in its light."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.seat = nn.Linear(inputs, width)
        self.table = nn.Linear(3 * width, 2 * width)
        self.from_seat = nn.Linear(width, width)
        self.from_table = nn.Linear(2 * width, width, bias=False)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        seats = self.seat(inputs).relu()
        rivals = seats[:, 1:]
        table = self.table(torch.cat([seats[:, 0], rivals.mean(1), rivals.amax(1)], 1)).relu()
        return table, (self.from_seat(seats) + self.from_table(table)[:, None]).relu()


class Critic(nn.Module):
    """Each seat's winning logit and score to come, from its summary and the secrets about it."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.seat = nn.Linear(inputs, width)
        self.own = nn.Linear(width, width // 2)
        self.pooled = nn.Linear(width, width // 2, bias=False)
        self.out = small_linear(width // 2, 2)

    def forward(self, *inputs: Tensor) -> Tensor:
        seats = self.seat(torch.cat(inputs, 2)).relu()
        values: Tensor = self.out((self.own(seats) + self.pooled(seats.mean(1, keepdim=True))).relu())
        return values
