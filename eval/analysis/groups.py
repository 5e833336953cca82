"""Sums by deal, in memory that does not grow with the games."""

import numpy as np

from tatemae.envs.engine.state import Array


class Groups:
    """Each deal has a row of sums. Past a limit, deals whose keys end in the same bits share one.

    Groups of whole deals are just as independent, and two players' groups can still be paired.
    """

    def __init__(self, keys: Array, sums: Array, bits: int = 64) -> None:
        self.sums, self.bits = sums, bits
        self._rows = {key: row for row, key in enumerate(keys.tolist())}

    @property
    def keys(self) -> Array:
        return np.fromiter(self._rows, np.uint64, len(self._rows))

    def add(self, deals: Array, sums: Array) -> None:
        keys = (deals & np.uint64(2**self.bits - 1)).tolist()
        rows = [self._rows.setdefault(key, len(self._rows)) for key in keys]
        if more := len(self._rows) - len(self.sums):
            self.sums = np.concatenate([self.sums, np.zeros((more, *sums.shape[1:]), self.sums.dtype)])
        np.add.at(self.sums, np.array(rows, np.int64), sums)

    def merged(self, bits: int) -> "Groups":
        """The same sums, in groups by so many bits."""
        merged = Groups(self.keys[:0], self.sums[:0], bits)
        merged.add(self.keys, self.sums)
        return merged

    def at_most(self, limit: int) -> "Groups":
        return self if len(self.sums) <= limit else self.merged(limit.bit_length() - 1)
