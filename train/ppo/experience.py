"""What a learner saw, did and got."""

from dataclasses import dataclass, field

import torch

from tatemae.agents.networks import Arrays, Tensors, _tensors
from tatemae.envs.engine.state import Array


@dataclass(frozen=True)
class Experience:
    """One row for each decision at which the learner had a choice, in the order played.

    Attributes:
        features: What the network's `read`, `read_secrets` and `read_hindsight` returned.
        mask: int8 `[rows, actions]`: the legal actions.
        action: The action that was played.
        log_probability: Its log-probability when it was drawn.
        game: Which of the games the row comes from.
        seat: The seat that chose.
        reward: The game's rewards to that seat from then until its next row, on anyone's turn.
        outcome: The same until the game's end.
        next: The row of the same seat's next decision in that game, or -1 for its last.
        values: `[rows, seats, 2]`: the critic's win shares, and the scores still to come above the mean, in
            fives of points. Seats are counted clockwise from the one that chose.
        returns: The TD(λ) targets for `values`, along each seat's own decisions.
    """

    features: Arrays
    mask: Array
    action: Array
    log_probability: Array
    game: Array
    seat: Array
    reward: Array
    outcome: Array
    next: Array
    values: Array
    returns: Array
    _extras: Arrays = field(default_factory=dict)  # for the charge on leaks, and for action values

    def __len__(self) -> int:
        return len(self.action)

    def inputs(self, rows: Array | slice = slice(None), device: str = "cpu") -> Tensors:
        """Some rows' features as tensors, to call the network with.

        Args:
            rows: Indices, a boolean mask or a slice. By default, every row.
            device: Where to put the tensors.
        """
        return _tensors({name: array[rows] for name, array in self.features.items()}, torch.device(device))
