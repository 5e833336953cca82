"""A Sasanqua network that looks one round ahead.

A small value network values the afterstate of each of its cards against the rivals' picks. With one rival
that is the round's payoff matrix, and smoothed fictitious play (Fudenberg and Levine 1995) turns it into a
mixed strategy. With more, each card is valued against a sample of the picks that it predicts. The first
network's layers give both players' prior logits, from which that starts.

Checkpoints depend on this file and on the features that it imports: a change needs a new kind beside it.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tatemae.agents.games.sasanqua import afterstates as a
from tatemae.agents.games.sasanqua import features as f
from tatemae.agents.games.sasanqua.afterstate_value import AfterstateValue, traced_targets
from tatemae.agents.games.sasanqua.columns import OPTION
from tatemae.agents.games.sasanqua.habits import HABITS, SHOWN, read_habits
from tatemae.agents.games.sasanqua.mixing import mix, pick_chances
from tatemae.agents.games.sasanqua.network import SasanquaNetwork
from tatemae.agents.games.sasanqua.scenarios import draw_scenarios, lattice
from tatemae.agents.networks import Arrays, Network, Output, Tensors
from tatemae.agents.networks.bot import _values
from tatemae.agents.networks.layers import SeatEncoder, one_hot, small_linear
from tatemae.agents.networks.running import evaluate
from tatemae.envs.builtin.sasanqua.state import SEATS, STATE
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array, blank
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import whole_number

PROSPECT_FEATURES = 2
SHARPNESS = 10  # before training: log odds of a pick, for each unit of log odds of winning
# The least weight that a rival is taken to give their payoffs, and its rise if they know the viewer's hand.
CAUTION, CAUTION_IF_SHOWN = 0.25, 0.75
TRACE = 0.6  # the λ of the afterstates' targets
HIDDEN = 1e4  # lowers the logit of what is only padding
BLOCK = 2**16  # afterstates that are described at once, which bounds the memory


class LookaheadNetwork(SasanquaNetwork):
    jit = True

    def __init__(
        self, game: Game, pair: int = 32, width: int = 64, judge: int = 96, scenarios: int = 8
    ) -> None:
        super().__init__(game, pair, width)
        self.table = SeatEncoder(f.SEAT_FEATURES + HABITS, width)
        self.option = nn.Linear(f.OPTION_FEATURES + PROSPECT_FEATURES, pair, bias=False)
        # Checkpoints fix these two names. `dials` gives four inverse temperatures: of the viewer's prior
        # logits and payoffs, and of a rival's payoffs and prospects.
        self.judge = AfterstateValue(judge)
        self.dials = small_linear(width, 4)
        self.foresight = nn.Parameter(torch.zeros(2))  # how far values and critic go by the afterstates
        self.points = lattice(whole_number("scenarios", scenarios, 1, 256))

    def _inherit(self, other: Network) -> None:
        """The first network's weights fit too: the inputs that it lacks start with no say."""
        if type(other) is not SasanquaNetwork:
            return super()._inherit(other)
        weights = other.state_dict()
        for name, added in (("table.seat.weight", HABITS), ("option.weight", PROSPECT_FEATURES)):
            weights[name] = nn.functional.pad(weights[name], (0, added))
        self.load_state_dict(weights, strict=False)

    def read(self, views: Views) -> Arrays:
        """Search asks about the same view many times over, so each is looked ahead from once."""
        if len(views) <= views.game.players:
            return self._look_ahead(views)
        raw = views._data.view(f"V{STATE.itemsize}")
        _, first, same = np.unique(raw, return_index=True, return_inverse=True)
        return {name: array[same] for name, array in self._look_ahead(views.select(first)).items()}

    def _look_ahead(self, views: Views) -> Arrays:
        features, game = super().read(views), views.game
        features["habits"] = np.zeros((len(views), game.players, HABITS), np.float32)
        read_habits(views._data, game.tables, blank(STATE, 2), np.zeros(SEATS, int), features["habits"])
        features["present"] = views._data.view(np.int8).reshape(-1, STATE.itemsize)[:, : a.PRESENT].copy()
        return features | (self._matrix if game.players == 2 else self._sample)(game, features)

    def _shares_after(self, game: Game, features: Arrays, rows: Array, picks: Array) -> Array:
        """`[afterstates, seats]` win shares."""
        shares = np.empty(picks.shape, np.float32)
        for first in range(0, len(rows), BLOCK):
            block = slice(first, first + BLOCK)
            described, results = a.afterstates(
                features["present"], features["habits"], game.tables, rows[block], picks[block]
            )
            inputs = {"afterstate": described, "result": results}
            shares[block] = evaluate(self, _afterstate_shares, inputs)["shares"]
        return shares

    def _tried(self, game: Game, features: Arrays, scenarios: Array) -> Array:
        """`[views, scenarios, slots, seats]` win shares, for `[views, scenarios, rivals]` picks."""
        cards = features["cards"]
        row, scenario, slot = np.nonzero((scenarios[..., :1] != NONE) & (cards != NONE)[:, None])
        picks = np.concatenate([cards[row, slot, None], scenarios[row, scenario]], 1, dtype=np.int8)
        picks[cards[row, 1] == NONE] = NONE  # what follows a forced pick is never learnt
        shares = np.zeros((*scenarios.shape[:2], cards.shape[1], game.players), np.float32)
        shares[row, scenario, slot] = self._shares_after(game, features, row, picks)
        return shares

    def _matrix(self, game: Game, features: Arrays) -> Arrays:
        """For one rival: the shares after each of their options, and its average worth to them."""
        shares = self._tried(game, features, features["option_cards"].swapaxes(1, 2))
        choices = (features["cards"] != NONE).sum(1, keepdims=True, dtype=np.float32).clip(min=1)
        return {"shares": shares, "prospects": (np.einsum("vos->vo", shares[..., 1]) / choices)[:, None]}

    def _sample(self, game: Game, features: Arrays) -> Arrays:
        """For several: what each option is worth to them if it acts alone, and the shares on average."""
        options = features["option_cards"]
        row, rival, option = np.nonzero(options != NONE)
        picks, each = np.full((len(row), game.players), a.IDLE, np.int8), np.arange(len(row))
        picks[each, rival + 1] = options[row, rival, option]
        prospects = np.zeros(options.shape, np.float32)
        prospects[row, rival, option] = self._shares_after(game, features, row, picks)[each, rival + 1]
        inputs = {name: features[name] for name in ("seats", "habits", "options")} | {"prospects": prospects}
        scenarios, weights = draw_scenarios(evaluate(self, _predict, inputs)["picks"], options, self.points)
        shares = np.einsum("vk,vkcs->vcs", weights, self._tried(game, features, scenarios))
        return {"shares": shares[:, None], "prospects": prospects}

    def read_hindsight(self, game: Game, features: Arrays, states: Array, slots: Array) -> Arrays:
        """Also the afterstate of the picks that were really made."""
        rounds, seat = features["moment"].T[:, :, None]
        seats = (seat + np.arange(game.players)) % game.players
        picks = states["picks"][slots[:, None], rounds * game.players + seats]
        described, results = a.afterstates(
            features["present"], features["habits"], game.tables, np.arange(len(slots)), picks
        )
        estimates = evaluate(self, _afterstate_shares, {"afterstate": described, "result": results})["shares"]
        won = states["winners"][slots[:, None]] >> seats & 1
        targets = traced_targets(
            slots * game.players + seat[:, 0],
            evaluate(self, _values, features)["values"],
            estimates,
            won / won.sum(1, keepdims=True),
            TRACE,
        )
        labels = {"afterstate": described, "target": targets * (1 - results.sum(1, keepdims=True))}
        return super().read_hindsight(game, features, states, slots) | labels

    def summarise(self, features: Tensors) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The table, each seat, the rivals' contexts, and their `[views, rivals, options]` prior logits."""
        options, prospects = features["options"], features["prospects"]
        table, seat = self.table(torch.cat([features["seats"], features["habits"]], 2))
        option_context, clash_context = self.contexts(seat[:, 1:])[:, :, None].chunk(2, 3)
        possible = options[..., OPTION.copies].gt(0).float()
        usual = (prospects * options[..., OPTION.prior]).sum(2, keepdim=True)
        gains = (prospects - usual) * possible / _slope(usual)
        described = torch.cat([options, 4 * torch.stack([gains, gains - gains.amax(2, keepdim=True)], 3)], 3)
        rival_prior = 2 * self.option_out(self.option(described).add(option_context).relu())[..., 0]
        rival_prior = rival_prior + gains * (SHARPNESS * self.dials(seat[:, 1:])[..., 3:])
        return table, seat, clash_context, torch.add(rival_prior, possible - 1, alpha=HIDDEN)

    def forward(self, features: Tensors) -> Output:
        cards, shares, copies = features["cards"], features["shares"], features["options"][..., OPTION.copies]
        table, seat, clash_context, rival_prior = self.summarise(features)
        held, sharpness = cards.gt(NONE).float(), self.dials(seat).exp()
        picks = pick_chances(rival_prior, copies)
        slot = self._slots(features, picks.detach(), clash_context, table)
        prior = torch.add(2 * self.slot_out(slot)[..., 0] * sharpness[:, 0, :1], held - 1, alpha=HIDDEN)

        duel = picks.shape[1] == 1
        even = (features["options"][..., OPTION.prior] @ shares[..., 0] if duel else shares[..., 0])[:, 0]
        slope = _slope(even.sum(1, keepdim=True) / held.sum(1, keepdim=True).clamp(min=1))
        payoffs = shares[..., 0] / (slope[:, None] / SHARPNESS)
        if duel:
            wary = sharpness[:, 1:, 2:3] + CAUTION + CAUTION_IF_SHOWN * features["habits"][:, :1, SHOWN, None]
            chances, picks = mix(payoffs, prior, sharpness[:, 0, 1:2], rival_prior, wary, copies)
            scores, shares = (chances + 1e-12).log(), picks.detach() @ shares.flatten(2)
        else:
            scores = prior + payoffs[:, 0] * sharpness[:, 0, 1:2]
            chances, shares = scores.softmax(1), shares.flatten(2)
        logits = ((scores * held)[:, None] @ one_hot(cards, features["mask"].shape[1]))[:, 0]

        chances = chances.detach()[:, None]
        foreseen = ((chances @ shares[:, 0].unflatten(1, (cards.shape[1], -1)))[:, 0] + 1e-3).log()
        outlook = self.outlook(chances @ slot).relu().expand(-1, seat.shape[1], -1)
        trust = 4 * (held[:, :1] * self.foresight)
        values = self.values(torch.cat([seat, outlook], 2))[..., 0]
        values = values + trust[:, :1] * (foreseen - values)
        critic = loss = None
        if "secrets" in features:
            wins, points = self.critic(seat, outlook, features["secrets"]).unbind(2)
            critic = torch.stack([wins + trust[:, 1:] * (foreseen - wins), points], 2)
        if "picked" in features:
            estimates = self.judge(features["afterstate"]).log_softmax(1)
            loss = -((picks + 1e-9).log() * features["picked"]).sum(2).mean()
            loss = loss - (estimates * features["target"]).sum(1).mean()
        return Output(logits, values, critic, None, loss)


def _slope(share: Tensor) -> Tensor:
    """About how much a win share moves with its log odds."""
    return share * (1 - share) + 0.02


def _afterstate_shares(network: LookaheadNetwork, inputs: Tensors) -> Tensors:
    unfinished = 1 - inputs["result"].sum(1, keepdim=True)
    return {"shares": inputs["result"] + unfinished * network.judge(inputs["afterstate"]).softmax(1)}


def _predict(network: LookaheadNetwork, inputs: Tensors) -> Tensors:
    return {"picks": pick_chances(network.summarise(inputs)[3], inputs["options"][..., OPTION.copies])}


NETWORK = LookaheadNetwork
