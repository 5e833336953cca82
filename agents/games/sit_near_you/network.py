"""The Sit Near You network. Clubs are interchangeable, so one small layer reads every (seat, club) pair.

Checkpoints depend on this file and on `features.py`: a change needs a new kind of network beside it.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tatemae.agents.games.sit_near_you import features as f
from tatemae.agents.games.sit_near_you.columns import PAIR
from tatemae.agents.networks import Arrays, Network, Output, Tensors
from tatemae.agents.networks.jit import CASE
from tatemae.agents.networks.layers import Critic, SeatEncoder, one_hot, small_linear
from tatemae.envs.builtin.sit_near_you.state import (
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
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views

BET_FEATURES = 8
PASS_WEIGHT = 3.0  # in logs: passing weighs about as much as all the guesses together
# Trembles pull toward each legal move by its weight. A guess at random loses a chip, and there are up to 40
# of them, so passing outweighs them all five times over.
PASS_TREMBLES = 200.0


class SitNearYouNetwork(Network):
    any_options = any_players = believes = jit = True

    def __init__(self, game: Game, pair: int = 32, width: int = 48) -> None:
        super().__init__()
        self.pair = nn.Linear(f.PAIR_FEATURES, pair, bias=False)
        self.pair_context = nn.Linear(f.SEAT_FEATURES, pair)
        self.belief = small_linear(pair, 1)
        self.table = SeatEncoder(2 * pair + 1 + f.SEAT_FEATURES, width)
        self.values = small_linear(width, 1)
        self.critic = Critic(width + pair + 1 + f.SECRET_FEATURES, width)
        # Placing.
        self.effect = nn.Linear(pair + 1, pair // 2, bias=False)
        self.effect_context = nn.Linear(width, pair // 2)
        self.effect_out = small_linear(pair // 2, 3)
        self.card = nn.Linear(pair + pair // 2, pair, bias=False)
        self.card_context = nn.Linear(2 * width, pair)
        self.card_query = small_linear(pair, f.SQUARE_FEATURES)
        self.seat_query = small_linear(2 * width, f.SQUARE_FEATURES)
        # Guessing and betting.
        self.guess = small_linear(pair, 1)
        self.guess_weights = small_linear(width, 3)
        self.passing = small_linear(2 * width, 1)
        self.bet = nn.Sequential(
            nn.Linear(3 * width + 2, width), nn.ReLU(), small_linear(width, BET_FEATURES)
        )
        self.magnet = PASS_WEIGHT * (torch.arange(ACTIONS) == PASS)
        self._trembles = torch.where(torch.arange(ACTIONS) == PASS, PASS_TREMBLES, 1.0)

    def read(self, views: Views) -> Arrays:
        rows, players = len(views), views.game.players
        features: Arrays = {
            "pairs": np.zeros((rows, players, CLUBS, f.PAIR_FEATURES), np.int8),
            "seats": np.zeros((rows, players, f.SEAT_FEATURES), np.int8),
            "squares": np.zeros((rows, f.SQUARE_FEATURES + 2 * players + CLUBS, SQUARES), np.int8),
            "turn": np.zeros((rows, 5), np.int64),
        }
        pairs, seats, squares, turn = features.values()
        f.read(views._data, pairs, seats, squares, turn, np.empty(players, np.int64))
        return features | {CASE: turn[:, f.PHASE]}

    def read_secrets(self, game: Game, states: Array, slots: Array) -> Arrays:
        crushes = np.empty((len(slots), game.players), np.int64)
        secrets = np.empty((len(slots), game.players, f.SECRET_FEATURES), np.int8)
        f.read_secrets(states, slots, crushes, secrets)
        return {"crushes": crushes, "secrets": secrets}

    def forward(self, features: Tensors) -> Output:
        pairs, seats, turn = scaled(features["pairs"]), scaled(features["seats"]), features["turn"].float()
        pair = (self.pair(pairs) + self.pair_context(seats)[:, :, None]).relu()
        possible = pairs[..., PAIR.possible]
        log_belief = torch.add(self.belief(pair)[..., 0] * 3, possible - 1, alpha=1e4).log_softmax(2)
        # Only the truth trains the belief, so that it stays a probability.
        belief = log_belief.detach().clamp(min=-80).exp() * possible
        summary = [weighted(pair, belief), pair.mean(2), belief.amax(2, keepdim=True), seats]
        table, seat = self.table(torch.cat(summary, 2))

        logits = torch.zeros(len(pairs), ACTIONS, device=pairs.device)
        for phase, first, head, inputs in (
            (PLACE, 0, self._place, (pair, belief, seat, table, features["squares"])),
            (GUESS, PASS, self._guess, (pair, belief, seat, table)),
            (BET, FIRST_BET, self._bet, (belief, seat, table, turn)),
        ):
            rows = (features[CASE] == phase).nonzero()[:, 0]
            if len(rows):
                scores = head(*(tensor.index_select(0, rows) for tensor in inputs))
                logits = logits.index_add(0, rows, pad(scores, (first, ACTIONS - first - scores.shape[1])))

        critic = loss = targets = None
        if "crushes" in features:
            truth = one_hot(features["crushes"], CLUBS)
            insight = (belief * truth).sum(2, keepdim=True)
            critic = self.critic(seat, weighted(pair, truth), insight, scaled(features["secrets"]))
            loss = -(log_belief * truth)[:, 1:].sum(2).mean()
            targets = exploration_targets(belief, turn)
        return Output(logits, self.values(seat)[..., 0], critic, belief, loss, targets)

    def _place(self, pair: Tensor, belief: Tensor, seat: Tensor, table: Tensor, squares: Tensor) -> Tensor:
        """Each card asks for features of the square, and for what its club would do to the seats nearby."""
        effect = self.effect(torch.cat([pair, belief[..., None]], 3))
        effect = (effect + self.effect_context(seat)[:, :, None]).relu()
        card = self.card(torch.cat([pair[:, 0], effect[:, 1:].mean(1)], 2))
        card = (card + self.card_context(table)[:, None]).relu()
        # Each is [views, clubs, seats].
        beside, diagonal, to_sit_by = self.effect_out(effect).transpose(1, 2).unbind(3)
        clubs = pad(torch.cat([self.card_query(card), beside, diagonal], 2), (0, CLUBS))
        own_seat = torch.cat([pad(self.seat_query(table), (0, 2 * seat.shape[1])), to_sit_by[:, :, 0]], 1)
        return (scaled(torch.cat([clubs, own_seat[:, None]], 1)) @ squares.float()).flatten(1)

    def _guess(self, pair: Tensor, belief: Tensor, seat: Tensor, table: Tensor) -> Tensor:
        """Passing, then each rival and club."""
        weights, belief = self.guess_weights(seat[:, 1:]), belief[:, 1:]
        scores = (
            self.guess(pair[:, 1:])[..., 0]
            + weights[..., :1]
            + (weights[..., 1:2] + 1) * 4 * belief
            + (weights[..., 2:] + 0.3) * (belief + 0.01).log()
        )
        return torch.cat([self.passing(table) + PASS_WEIGHT, scores.flatten(1)], 1)

    def _bet(self, belief: Tensor, seat: Tensor, table: Tensor, turn: Tensor) -> Tensor:
        """Amounts are scored from their features, so that a large bet needs no experience of its own."""
        chance, target = _named(belief, turn), weighted(seat, one_hot(turn[:, f.TARGET], seat.shape[1]))
        own, theirs = turn[:, f.OWN_CHIPS, None], turn[:, f.TARGET_CHIPS, None]
        amount = own.minimum(torch.arange(1, MAX_BET + 1, device=turn.device))
        most = own.minimum(theirs).clamp(min=1)
        gain, share = amount.minimum(theirs), amount / own
        expected = (chance * gain - (1 - chance) * amount) / most
        is_most = amount.eq(most).float()
        traits = [
            amount.eq(1).float(),
            is_most,
            is_most * (4 * chance - 2),
            amount.gt(most).float(),
            share,
            share.square(),
            gain / most,
            expected.clamp(min=-3),
        ]
        query = self.bet(torch.cat([table, target, 4 * chance - 2, chance.gt(0.999).float()], 1))
        scores: Tensor = (query[:, None] @ torch.stack(traits, 1))[:, 0]
        return 2 * scores


def exploration_targets(belief: Tensor, turn: Tensor) -> Tensor:
    """Guesses that are more likely right than wrong, and the bet of all that such a guess can win."""
    sure = (2 * belief - 1).relu().square()
    guesses = sure[:, 1:].flatten(1)
    most = turn[:, f.OWN_CHIPS].minimum(turn[:, f.TARGET_CHIPS]).clamp(min=1)
    bets = _named(sure, turn) * one_hot(most - 1, MAX_BET)
    return torch.cat([pad(guesses, (FIRST_GUESS, FIRST_BET - FIRST_GUESS - guesses.shape[1])), bets], 1)


def _named(by_pair: Tensor, turn: Tensor) -> Tensor:
    """`[views, 1]`: the entry for the seat and the club that the bet is about."""
    by_club = weighted(by_pair, one_hot(turn[:, f.TARGET], by_pair.shape[1]))
    return (by_club * one_hot(turn[:, f.CLUB], CLUBS)).sum(1, keepdim=True)


def weighted(rows: Tensor, weights: Tensor) -> Tensor:
    return (weights[..., None, :] @ rows)[..., 0, :]


def scaled(features: Tensor) -> Tensor:
    return features.float() * (1 / f.ONE)


NETWORK = SitNearYouNetwork
