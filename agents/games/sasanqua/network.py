"""The Sasanqua network. It predicts each rival's pick, and scores each card by the field it would leave.

Checkpoints depend on this file and on `features.py`: a change needs a new kind of network beside it.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tatemae.agents.games.sasanqua import features as f
from tatemae.agents.games.sasanqua.columns import OPTION
from tatemae.agents.networks import Arrays, Network, Output, Tensors
from tatemae.agents.networks.layers import Critic, SeatEncoder, one_hot, small_linear
from tatemae.envs.builtin.sasanqua.state import CELLS, DRAW_SIZE, SEATS, TAKE
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import Views


class SasanquaNetwork(Network):
    any_options = any_players = jit = True

    def __init__(self, game: Game, pair: int = 32, width: int = 64) -> None:
        super().__init__()
        self.table = SeatEncoder(f.SEAT_FEATURES, width)
        self.option = nn.Linear(f.OPTION_FEATURES, pair, bias=False)
        self.contexts = nn.Linear(width, 2 * pair)
        self.option_out = small_linear(pair, 1)
        self.clash = nn.Linear(f.CLASH_FEATURES + f.SLOT_FEATURES, pair, bias=False)
        self.slot = nn.Linear(pair + f.SLOT_FEATURES, width, bias=False)
        self.slot_context = nn.Linear(2 * width, width)
        self.slot_out = nn.Sequential(nn.Linear(width, pair), nn.ReLU(), small_linear(pair, 1))
        self.values = nn.Sequential(nn.Linear(width + pair // 2, pair), nn.ReLU(), small_linear(pair, 1))
        self.outlook = nn.Linear(width, pair // 2)
        self.critic = Critic(width + pair // 2 + f.SECRET_FEATURES, width)

    def read(self, views: Views) -> Arrays:
        rows, game = len(views), views.game
        rivals, options = game.players - 1, f.OPTIONS[game.players]
        slots = max(DRAW_SIZE, int(np.count_nonzero(game.tables["starting"])))
        features: Arrays = {
            "seats": np.zeros((rows, game.players, f.SEAT_FEATURES), np.float32),
            "slots": np.zeros((rows, slots, f.SLOT_FEATURES), np.float32),
            "options": np.zeros((rows, rivals, options, f.OPTION_FEATURES), np.float32),
            "clashes": np.zeros((rows, rivals, options, slots, f.CLASH_FEATURES), np.float32),
            "cards": np.full((rows, slots), NONE, np.int64),
            "option_cards": np.full((rows, rivals, options), NONE, np.int8),
        }
        worth = np.empty((SEATS, CELLS, f.HAUL), np.float32)
        f.read(views._data, game.tables, worth, *features.values())
        moment = np.stack([views._data["rounds"], views._data["seat"]], 1).astype(np.int64)
        return features | {"moment": moment, "mask": views.action_mask}

    def read_secrets(self, game: Game, states: Array, slots: Array) -> Arrays:
        secrets = np.zeros((len(slots), game.players, f.SECRET_FEATURES), np.float32)
        f.read_secrets(states, game.tables, slots, secrets)
        return {"secrets": secrets}

    def read_hindsight(self, game: Game, features: Arrays, states: Array, slots: Array) -> Arrays:
        """Which option each rival went on to pick."""
        rounds, seat = features["moment"].T[:, :, None]
        rivals = (seat + np.arange(1, game.players)) % game.players
        picks = states["picks"][slots[:, None], rounds * game.players + rivals]
        picked = features["option_cards"] == picks[..., None]
        picked[..., 0] = game.tables["kind"][0, picks] == TAKE
        return {"picked": picked}

    def forward(self, features: Tensors) -> Output:
        options, cards = features["options"], features["cards"]
        table, seat = self.table(features["seats"])
        option_context, clash_context = self.contexts(seat[:, 1:])[:, :, None].chunk(2, 3)

        option = self.option(options).add(option_context).relu()
        log_pick = (
            2 * self.option_out(option)[..., 0] + (options[..., OPTION.prior] + 1e-9).log()
        ).log_softmax(2)
        slot = self._slots(features, log_pick.detach().exp(), clash_context, table)
        held = cards.gt(NONE).float()
        scores = 2 * self.slot_out(slot)[..., 0] * held
        logits = (scores[:, None] @ one_hot(cards, features["mask"].shape[1]))[:, 0]

        chances = torch.add(scores.detach(), held - 1, alpha=1e4).softmax(1)
        outlook = self.outlook(chances[:, None] @ slot).relu().expand(-1, seat.shape[1], -1)
        critic = self.critic(seat, outlook, features["secrets"]) if "secrets" in features else None
        loss = -(log_pick * features["picked"]).sum(2).mean() if "picked" in features else None
        return Output(logits, self.values(torch.cat([seat, outlook], 2))[..., 0], critic, None, loss)

    def _slots(self, features: Tensors, picks: Tensor, rivals: Tensor, table: Tensor) -> Tensor:
        """`[views, slots, width]`: each card in hand, against the `[views, rivals, options]` picks."""
        slots, clashes = features["slots"], features["clashes"]
        expected = (2 * picks[:, :, None] @ clashes.flatten(3))[:, :, 0].unflatten(2, clashes.shape[3:])
        clash = self.clash(torch.cat([expected, slots[:, None].expand(-1, picks.shape[1], -1, -1)], 3))
        slot: Tensor = self.slot(torch.cat([clash.add(rivals).relu().sum(1), slots], 2))
        return slot.add(self.slot_context(table)[:, None]).relu()


NETWORK = SasanquaNetwork
