"""Past selves to play against."""

import copy
from collections.abc import Iterator
from typing import Generic, TypeVar

import numpy as np
from torch import nn

from tatemae.envs.errors import InputError, whole_number

MAX_POOL = 64
Member = TypeVar("Member", bound=nn.Module)


class Pool(Generic[Member]):
    """Frozen copies of a network. A full pool drops a member at random, so a few old ones stay.

    Args:
        network: The network that `add` copies.
        size: How many copies are kept, up to 64.
    """

    def __init__(self, network: Member, size: int = 8) -> None:
        self._network = network
        self._size = whole_number("the pool's size", size, 1, MAX_POOL)
        self._members: list[Member] = []

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Member]:
        """The members, oldest first."""
        return iter(self._members)

    def add(self, generator: np.random.Generator, member: Member | None = None) -> None:
        """Add a copy of the network as it is now.

        Args:
            generator: Picks the member to drop.
            member: Another network of the same shape, to keep in place of that copy. It is not copied.
        """
        if len(self) == self._size:
            del self._members[generator.integers(len(self))]
        self._members.append(self._copy() if member is None else member)

    def draw(self, generator: np.random.Generator) -> Member:
        """One of the members, each as likely as the others.

        Args:
            generator: Picks the member.
        """
        if not self._members:
            raise InputError("the pool is empty: add a network to it first")
        return self._members[generator.integers(len(self))]

    def _refill(self, count: int) -> list[Member]:
        """Replace the members with that many new copies, for saved weights to be loaded into."""
        self._members = [self._copy() for _ in range(count)]
        return self._members

    def _copy(self) -> Member:
        return copy.deepcopy(self._network).requires_grad_(False)
