"""Leduc poker's network: a table, with a row of logits for each of the 288 views that differ beyond suits.

A game this small needs no generalisation, and an MLP learns its rare positions slowly.
"""

import numpy as np
from torch import Tensor, nn, stack

from tatemae.agents.networks import Network, Output
from tatemae.envs import Game, Views, encode
from tatemae.envs.builtin.leduc_poker.state import CALL, MAX_RAISES, MOVES, RAISE, RANKS, SEATS, SUITS
from tatemae.envs.kit import Array

LINES = 2 * (MAX_RAISES + 1)  # a round's betting is told by whether it opened with a check, and its raises
HISTORIES = LINES * LINES
HOLDINGS = RANKS * (RANKS + 1)  # the seat's rank, and the board's or none
CRITIC_SCALE = 0.1  # its entries must move more slowly than logits do, under the same learning rate


class LeducTable(Network):
    jit = True

    def __init__(self, game: Game, action_values: bool = False) -> None:
        super().__init__()
        self.policy = _table(HOLDINGS * MOVES)
        self.values = _table(HOLDINGS)
        self.critic = _table(HOLDINGS * RANKS * (2 + MOVES if action_values else 2))

    def read(self, views: Views) -> dict[str, Array]:
        parts = views.game.layout.split(encode(views))
        moves = parts["moves"]
        first, second = (moves[:, :, 0, CALL] * (MAX_RAISES + 1) + moves[..., RAISE].sum(2)).T
        rank, board = parts["rank"] @ np.arange(RANKS), parts["board_rank"] @ np.arange(1, RANKS + 1)
        return {
            "history": _one_hot(first * LINES + second, HISTORIES),
            "holding": _one_hot(board * RANKS + rank, HOLDINGS),
        }

    def read_secrets(self, game: Game, states: Array, slots: Array) -> dict[str, Array]:
        rival = SEATS - 1 - states["player"][slots]
        return {"rival_rank": _one_hot(states["card"][slots, rival] // SUITS, RANKS)}

    def forward(self, features: dict[str, Tensor]) -> Output:
        history, holding = features["history"], features["holding"]
        critic = action_values = None
        if "rival_rank" in features:
            own = _pick(_pick(self.critic(history), holding), features["rival_rank"]) * CRITIC_SCALE
            critic = stack([own[:, :2], -own[:, :2]], 1)
            action_values = stack([own[:, 2:], -own[:, 2:]], 2) if own.shape[1] > 2 else None
        lead = _pick(self.values(history), holding)[:, 0] * CRITIC_SCALE
        return Output(
            _pick(self.policy(history), holding), stack([lead, -lead], 1), critic, action_values=action_values
        )


def _table(columns: int) -> nn.Linear:
    table = nn.Linear(HISTORIES, columns, bias=False)
    nn.init.zeros_(table.weight)
    return table


def _one_hot(numbers: Array, size: int) -> Array:
    return np.eye(size, dtype=np.float32)[numbers.astype(np.int64)]


def _pick(rows: Tensor, one_hot: Tensor) -> Tensor:
    """The block of each row that the one-hot vector names."""
    blocks: Tensor = rows.unflatten(1, (one_hot.shape[1], -1))
    return (one_hot[:, None] @ blocks)[:, 0]


NETWORK = LeducTable
