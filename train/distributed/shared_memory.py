"""Workers on one machine, joined by memory that they share. They open no socket."""

from multiprocessing.context import SpawnContext

import numpy as np
from torch import Tensor

from tatemae.train.distributed.group import SummingGroup

ROW_BYTES = 1 << 20  # a longer tensor is summed piece by piece


class Board:
    """A row for each worker, and a last one for their sum. A process is given it as it starts."""

    def __init__(self, context: SpawnContext, size: int) -> None:
        self.size = size
        self.memory = context.RawArray("B", (size + 1) * ROW_BYTES)
        self.barrier = context.Barrier(size)


class LocalGroup(SummingGroup):
    """It waits for the others without a limit: if one of them dies, the driver ends the rest."""

    def __init__(self, rank: int, board: Board) -> None:
        self.rank, self.size, self._board = rank, board.size, board

    def _sum(self, tensor: Tensor) -> Tensor:
        """Each worker adds up some of the columns, so that its work does not grow with the group."""
        values = tensor.detach().view(-1).numpy()
        board = np.frombuffer(self._board.memory, values.dtype).reshape(self.size + 1, -1)
        rows, sums = board[:-1], board[-1]
        for start in range(0, len(values), len(sums)):
            piece = values[start : start + len(sums)]
            mine = slice(len(piece) * self.rank // self.size, len(piece) * (self.rank + 1) // self.size)
            rows[self.rank, : len(piece)] = piece
            self._board.barrier.wait()
            with np.errstate(all="ignore"):  # the learner reports a gradient that is not finite
                rows[:, mine].sum(0, out=sums[mine])
            self._board.barrier.wait()
            piece[:] = sums[: len(piece)]
        return tensor
