"""The Sit Near You network. Clubs are interchangeable, so one small layer reads every (seat, club) pair.

Checkpoints depend on this file and on `features.py`: a change needs a new kind of network beside it.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from tatemae.agents._games.sit_near_you import features as f
from tatemae.agents._layers import Critic, Table, quiet
from tatemae.agents.networks import Arrays, Network, Output, Tensors
from tatemae.envs._core.game import Game
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views
from tatemae.envs._games.sit_near_you.state import (
    ACTIONS,
    BET,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    MAX_BET,
    PASS,
    PLACE,
    SQUARES,
)

BET_FEATURES = 8
PASS_WEIGHT = 3.0  # in logs: passing weighs about as much as all the guesses together


class SitNearYouNetwork(Network):
    any_options = any_players = believes = True

    def __init__(self, game: Game, pair: int = 32, width: int = 48) -> None:
        super().__init__()
        self.pair = nn.Linear(f.PAIR_FEATURES, pair, bias=False)
        self.pair_context = nn.Linear(f.SEAT_FEATURES, pair)
        self.belief = quiet(pair, 1)
        self.table = Table(2 * pair + 1 + f.SEAT_FEATURES, width)
        self.values = quiet(width, 1)
        self.critic = Critic(width + pair + 1 + f.SECRET_FEATURES, width)
        # Placing.
        self.effect = nn.Linear(pair + 1, pair // 2, bias=False)
        self.effect_context = nn.Linear(width, pair // 2)
        self.effect_out = quiet(pair // 2, 3)
        self.card = nn.Linear(pair + pair // 2, pair, bias=False)
        self.card_context = nn.Linear(2 * width, pair)
        self.card_query = quiet(pair, f.SQUARE_FEATURES)
        self.seat_query = quiet(2 * width, f.SQUARE_FEATURES)
        # Guessing and betting.
        self.guess = quiet(pair, 1)
        self.guess_weights = quiet(width, 3)
        self.passing = quiet(2 * width, 1)
        self.bet = nn.Sequential(nn.Linear(3 * width + 2, width), nn.ReLU(), quiet(width, BET_FEATURES))
        self.magnet = PASS_WEIGHT * (torch.arange(ACTIONS) == PASS)

    def read(self, views: Views) -> Arrays:
        rows, players = len(views), views.game.players
        features: Arrays = {
            "pairs": np.zeros((rows, players, CLUBS, f.PAIR_FEATURES), np.int8),
            "seats": np.zeros((rows, players, f.SEAT_FEATURES), np.int8),
            "squares": np.zeros((rows, f.SQUARE_FEATURES + 2 * players + CLUBS, SQUARES), np.int8),
            "turn": np.zeros((rows, 5), np.int64),
        }
        f.read(
            views._data,
            features["pairs"],
            features["seats"],
            features["squares"],
            features["turn"],
            np.empty(players, np.int64),
        )
        return features

    def read_secrets(self, game: Game, states: Array, slots: Array) -> Arrays:
        crushes = np.empty((len(slots), game.players), np.int64)
        secrets = np.empty((len(slots), game.players, f.SECRET_FEATURES), np.int8)
        f.read_secrets(states, slots, crushes, secrets)
        return {"crushes": crushes, "secrets": secrets}

    def forward(self, features: Tensors) -> Output:
        pairs, seats, turn = _real(features["pairs"]), _real(features["seats"]), features["turn"]
        pair = self.pair(pairs).add_(self.pair_context(seats)[:, :, None]).relu_()
        suspicion, appeal = linear(  # two heads in one pass over the largest tensor
            pair,
            torch.cat([self.belief.weight, self.guess.weight]),
            torch.cat([self.belief.bias, self.guess.bias]),
        ).unbind(3)
        log_belief = _over_clubs(torch.add(suspicion * 3, pairs[..., f.POSSIBLE] - 1, alpha=1e4))
        # Only the truth trains the belief, so that it stays a probability.
        belief = log_belief.detach().clamp(min=-80).exp() * pairs[..., f.POSSIBLE]
        truth = torch.zeros_like(belief)
        if "crushes" in features:
            truth.scatter_(2, features["crushes"][..., None], 1)
        weights = torch.stack([belief, torch.full_like(belief, 1 / CLUBS), truth], 3)
        expected, mean, true_pair = (weights.transpose(2, 3) @ pair).unbind(2)
        table, seat = self.table(torch.cat([expected, mean, belief.amax(2, keepdim=True), seats], 2))

        logits = pairs.new_zeros(len(pairs), ACTIONS)
        for phase, first, head, inputs in (
            (PLACE, 0, self._place, (pair, belief, seat, table, features["squares"])),
            (GUESS, PASS, self._guess, (appeal, belief, seat, table)),
            (BET, FIRST_BET, self._bet, (belief, seat, table, turn)),
        ):
            rows = (turn[:, f.PHASE] == phase).nonzero()[:, 0]
            if len(rows):
                scores = head(*(tensor.index_select(0, rows) for tensor in inputs))
                logits.index_add_(0, rows, pad(scores, (first, ACTIONS - first - scores.shape[1])))

        critic = loss = hunches = None
        if "crushes" in features:
            insight = (belief * truth).sum(2, keepdim=True)
            critic = self.critic(seat, true_pair, insight, _real(features["secrets"]))
            if torch.is_grad_enabled():
                loss = -log_belief.gather(2, features["crushes"][..., None])[:, 1:].mean()
                hunches = _hunches(belief, turn)
        return Output(logits, self.values(seat)[..., 0], critic, belief, loss, hunches)

    def _place(self, pair: Tensor, belief: Tensor, seat: Tensor, table: Tensor, squares: Tensor) -> Tensor:
        """Each card asks for features of the square, and for what its club would do to the seats nearby."""
        from_pair, from_belief = self.effect.weight.split(pair.shape[3], 1)
        effect = linear(pair, from_pair).addcmul_(belief[..., None], from_belief[:, 0])
        effect = effect.add_(self.effect_context(seat)[:, :, None]).relu_()
        card = (
            self.card(torch.cat([pair[:, 0], effect[:, 1:].mean(1)], 2))
            .add_(self.card_context(table)[:, None])
            .relu_()
        )
        beside, diagonal, to_sit_by = self.effect_out(effect).permute(
            3, 0, 2, 1
        )  # each [views, clubs, seats]
        clubs = pad(torch.cat([self.card_query(card), beside, diagonal], 2), (0, CLUBS))
        own_seat = torch.cat([pad(self.seat_query(table), (0, 2 * seat.shape[1])), to_sit_by[:, :, 0]], 1)
        return (torch.cat([clubs, own_seat[:, None]], 1) @ _real(squares)).flatten(1)

    def _guess(self, appeal: Tensor, belief: Tensor, seat: Tensor, table: Tensor) -> Tensor:
        """Passing, then each rival and club."""
        weights, belief = self.guess_weights(seat[:, 1:]), belief[:, 1:]
        scores = (
            appeal[:, 1:]
            + weights[..., :1]
            + (weights[..., 1:2] + 1) * 4 * belief
            + (weights[..., 2:] + 0.3) * (belief + 0.01).log()
        )
        return torch.cat([self.passing(table) + PASS_WEIGHT, scores.flatten(1)], 1)

    def _bet(self, belief: Tensor, seat: Tensor, table: Tensor, turn: Tensor) -> Tensor:
        """Amounts are scored from their features, so that a large bet needs no experience of its own."""
        rows, target = torch.arange(len(turn), device=turn.device), turn[:, f.TARGET]
        chance = belief[rows, target, turn[:, f.CLUB]][:, None]
        own, theirs = turn[:, f.OWN_CHIPS, None].float(), turn[:, f.TARGET_CHIPS, None].float()
        amount = torch.arange(1, MAX_BET + 1, device=turn.device).minimum(own)
        most = own.minimum(theirs).clamp(min=1)
        gain, share = amount.minimum(theirs), amount / own
        expected = (chance * gain - (1 - chance) * amount) / most
        is_most = (amount == most).float()
        traits = [
            (amount == 1).float(),
            is_most,
            is_most * (4 * chance - 2),
            (amount > most).float(),
            share,
            share**2,
            gain / most,
            expected.clamp(min=-3),
        ]
        query = self.bet(torch.cat([table, seat[rows, target], 4 * chance - 2, (chance > 0.999).float()], 1))
        scores: Tensor = (query[:, None] @ torch.stack(traits, 1))[:, 0]
        return 2 * scores


def _hunches(belief: Tensor, turn: Tensor) -> Tensor:
    """Guesses that are more likely right than wrong, and the bet of all that such a guess can win."""
    sure = (2 * belief - 1).relu().square()
    guesses = sure[:, 1:].flatten(1)
    hunches = pad(guesses, (FIRST_GUESS, ACTIONS - FIRST_GUESS - guesses.shape[1]))
    betting = (turn[:, f.PHASE] == BET).nonzero()[:, 0]
    bet = turn[betting]
    most = bet[:, f.OWN_CHIPS].minimum(bet[:, f.TARGET_CHIPS]).clamp(min=1)
    hunches[betting, FIRST_BET + most - 1] = sure[betting, bet[:, f.TARGET], bet[:, f.CLUB]]
    return hunches


def _over_clubs(logits: Tensor) -> Tensor:
    """A log-softmax, which torch does three times as fast when so short an axis comes first."""
    return logits.permute(2, 0, 1).contiguous().log_softmax(0).permute(1, 2, 0).contiguous()


def _real(features: Tensor) -> Tensor:
    return features.float().mul_(1 / f.ONE)


NETWORK = SitNearYouNetwork
