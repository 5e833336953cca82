"""The Sit Near You network. Clubs are interchangeable, so one small layer reads every (seat, club) pair.

Checkpoints depend on this file and on `features.py`: a change needs a new kind of network beside it.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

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
        log_belief = torch.add(
            self.belief(pair)[..., 0] * 3, pairs[..., f.POSSIBLE] - 1, alpha=1e4
        ).log_softmax(2)
        belief = log_belief.detach().exp()  # only the truth trains it, so that it stays a probability
        pooled = torch.stack([belief, torch.full_like(belief, 1 / CLUBS)], 2) @ pair
        table, seat = self.table(torch.cat([pooled.flatten(2), belief.amax(2, keepdim=True), seats], 2))

        logits = pairs.new_zeros(len(pairs), ACTIONS)
        placing, guessing, betting = (
            (turn[:, f.PHASE] == phase).nonzero()[:, 0] for phase in (PLACE, GUESS, BET)
        )
        if len(placing):
            inputs = (pair, belief, seat, table, features["squares"])
            logits[placing, :PASS] = self._place(*(tensor.index_select(0, placing) for tensor in inputs))
        if len(guessing):
            scores = self._guess(
                *(tensor.index_select(0, guessing) for tensor in (self.guess(pair), belief, seat, table))
            )
            logits[guessing, PASS : PASS + scores.shape[1]] = scores
        if len(betting):
            logits[betting, FIRST_BET:] = self._bet(
                *(tensor.index_select(0, betting) for tensor in (belief, seat, table, turn))
            )

        critic = loss = hunches = None
        if "crushes" in features:
            crush = features["crushes"][..., None]
            log_truth = log_belief.gather(2, crush)
            true_pair = pair.flatten(0, 2).index_select(
                0, torch.arange(0, crush.numel() * CLUBS, CLUBS, device=crush.device) + crush.flatten()
            )
            critic = self.critic(
                seat,
                true_pair.view(*seat.shape[:2], -1),
                log_truth.detach().exp(),
                _real(features["secrets"]),
            )
            loss = -log_truth[:, 1:].mean()
            hunches = _hunches(belief, turn, betting) if torch.is_grad_enabled() else None
        return Output(logits, self.values(seat)[..., 0], critic, belief, loss, hunches)

    def _place(self, pair: Tensor, belief: Tensor, seat: Tensor, table: Tensor, squares: Tensor) -> Tensor:
        """Each card asks for features of the square, and for what its club would do to the seats nearby."""
        effect = (
            self.effect(torch.cat([pair, belief[..., None]], 3))
            .add_(self.effect_context(seat)[:, :, None])
            .relu_()
        )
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

    def _guess(self, own_score: Tensor, belief: Tensor, seat: Tensor, table: Tensor) -> Tensor:
        """Passing, then each rival and club."""
        weights, belief = self.guess_weights(seat[:, 1:]), belief[:, 1:]
        scores = (
            own_score[:, 1:, :, 0]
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


def _hunches(belief: Tensor, turn: Tensor, betting: Tensor) -> Tensor:
    """Guesses that are more likely right than wrong, and the bet of all that such a guess can win."""
    sure = (2 * belief - 1).relu().square()
    guesses = sure[:, 1:].flatten(1)
    hunches = pad(guesses, (FIRST_GUESS, ACTIONS - FIRST_GUESS - guesses.shape[1]))
    bet = turn[betting]
    most = bet[:, f.OWN_CHIPS].minimum(bet[:, f.TARGET_CHIPS]).clamp(min=1)
    hunches[betting, FIRST_BET + most - 1] = sure[betting, bet[:, f.TARGET], bet[:, f.CLUB]]
    return hunches


def _real(features: Tensor) -> Tensor:
    return features.float().mul_(1 / f.ONE)


NETWORK = SitNearYouNetwork
