"""A Sit Near You network with an exact reader inside.

Its trunk sees only what is public, and small heads give the policy of each type of player. So Bayes' rule
can keep a public belief about every crush, which is the trunk's input, and in self-play each leak is
punished at once. A learned correction to that belief reads rivals who play in some other way.

Checkpoints depend on this file, the `belief` folder and `dominated.py`.
"""

import copy
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from tatemae.agents.games.sit_near_you.belief import features as f
from tatemae.agents.games.sit_near_you.belief.bayes import TYPES
from tatemae.agents.games.sit_near_you.belief.columns import PAIR, SEAT, SECRET, SQUARE
from tatemae.agents.games.sit_near_you.belief.tracker import ODDS, Tracker
from tatemae.agents.games.sit_near_you.dominated import BETS, read_dominated
from tatemae.agents.games.sit_near_you.features import CLUB, ONE, OWN_CHIPS, PHASE, TARGET, TARGET_CHIPS
from tatemae.agents.games.sit_near_you.network import (
    PASS_TREMBLES,
    PASS_WEIGHT,
    exploration_targets,
    scaled,
    weighted,
)
from tatemae.agents.networks import _RULED_OUT, STAGE, Arrays, Network, Output, Tensors, _masked
from tatemae.agents.networks.jit import CASE
from tatemae.agents.networks.layers import Critic, SeatEncoder, one_hot, small_linear
from tatemae.agents.networks.running import evaluate
from tatemae.envs.builtin.sit_near_you.state import (
    ACTIONS,
    BET,
    CARDS,
    CLUBS,
    GUESS,
    MAX_BET,
    PASS,
    PLACE,
    SQUARES,
)
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views

SEAT_INPUTS = len(SEAT) + 4  # with four numbers from the posterior
ROLES = 3  # of a card, for a type: another club, its crush, or its own seat
NEAR_CRUSH = 7  # the first features of a square count again where it is beside the crush
NEIGHBOURS = 8  # numbers that the clubs, and the seats, beside a square add to it
GUESS_TRAITS, BET_TRAITS = 8, 10
LARGEST_GAP = 35.0  # between two logits of one factor of a placement, so that no odds overflow
_live: WeakKeyDictionary[Network, tuple[list[int], list[Any]]] = WeakKeyDictionary()


class Trunk(NamedTuple):
    """The public position."""

    log_belief: Tensor  # [views, seats, clubs]
    belief: Tensor
    pair: Tensor  # [views, seats, clubs, pair]
    seat: Tensor  # [views, seats, width]
    table: Tensor  # [views, 2 * width]
    club: Tensor  # [views, clubs, pair]


class BeliefNetwork(Network):
    any_options = any_players = believes = jit = _by_type = True
    assumed: Tensor  # the weights of the policy that it reads its rivals by, or zeros for its own

    def __init__(self, game: Game, pair: int = 32, width: int = 64) -> None:
        super().__init__()
        self.pair = nn.Linear(len(PAIR) + 3, pair, bias=False)
        self.pair_context = nn.Linear(SEAT_INPUTS, pair)
        self.correction = small_linear(pair, 2)
        self.table = SeatEncoder(2 * pair + SEAT_INPUTS, width)
        self.second_pair = nn.Linear(pair, pair, bias=False)
        self.from_belief = nn.Parameter(torch.randn(pair) * 0.5)
        self.second_context = nn.Linear(width, pair)
        self.club = nn.Linear(2 * pair, pair, bias=False)
        self.club_context = nn.Linear(2 * width, pair)
        self.values, self.own_value = small_linear(width, 1), small_linear(pair, 1)
        self.critic = Critic(width + pair + len(SECRET) + 10, width)
        # Placing.
        self.near_club, self.near_seat = nn.Linear(pair, NEIGHBOURS), nn.Linear(width, NEIGHBOURS)
        self.square = nn.Sequential(
            nn.Linear(len(SQUARE) + 2 * NEIGHBOURS, pair), nn.ReLU(), small_linear(pair, len(SQUARE))
        )
        self.effect = small_linear(pair, 2)
        self.card_query = small_linear(pair, len(SQUARE) + 3)
        self.seat_query = small_linear(2 * width, len(SQUARE))
        self.kind = nn.Linear(pair, 48, bias=False)
        self.kind_context = nn.Linear(2 * width, 48)
        self.holding = nn.Parameter(torch.randn(48) * 0.3)
        self.role_query = small_linear(48, ROLES * (len(SQUARE) + NEAR_CRUSH + 1))
        # Guessing and betting.
        self.duel, self.duel_context = nn.Linear(pair, pair, bias=False), nn.Linear(width, pair)
        self.guess, self.guess_weights = small_linear(pair, 1), small_linear(pair, GUESS_TRAITS)
        self.passing = small_linear(pair, 1)
        self.bet = nn.Sequential(nn.Linear(pair + 3, pair), nn.ReLU(), bet := small_linear(pair, BET_TRAITS))
        with torch.no_grad():  # it starts by naming likely clubs, and by betting more on them
            self.guess_weights.bias.copy_(torch.tensor([0, 1, 0.1, 1, 1.5, 0, 0, 0]))
            bet.bias.copy_(torch.tensor([0.5, 0, 0.5, -0.5, 0, 0, 0.5, 0, 0, 0]))
        self.magnet = PASS_WEIGHT * (torch.arange(ACTIONS) == PASS)
        self._trembles = torch.where(torch.arange(ACTIONS) == PASS, PASS_TREMBLES, 1.0)
        self._weights = list(self.parameters())  # to walk the modules would take longer than a move
        self.register_buffer("assumed", torch.zeros(sum(each.numel() for each in self._weights)))

    def read(self, views: Views) -> Arrays:
        rows, players = len(views), views.game.players
        own, possible = np.empty((rows, 2), np.int64), np.empty((rows, players, CLUBS), np.int8)
        f.read_own(views._data, own, possible)
        return _public(views._data, players, self._evidence(views)) | {"own": own, "possible": possible}

    def read_secrets(self, game: Game, states: Array, slots: Array) -> Arrays:
        crushes = np.empty((len(slots), game.players), np.int64)
        secrets = np.empty((len(slots), game.players, len(SECRET)), np.int8)
        f.read_secrets(states, slots, crushes, secrets)
        rounds = states["year"][slots].astype(np.int64) * SQUARES + states["turn"][slots] // game.players
        stages = 2 * rounds + (states["phase"][slots] != PLACE)
        return {"crushes": crushes, "secrets": secrets, STAGE: stages}

    def _watch(self, views: Views) -> None:
        self._evidence(views)

    def _face(self, rivals: Network) -> None:
        if isinstance(rivals, BeliefNetwork) and rivals.assumed.shape == self.assumed.shape:
            self.assumed.copy_(parameters_to_vector(rivals.parameters()).detach())

    def _evidence(self, views: Views) -> Array:
        if (shape := (self.pair.out_features, self.values.in_features)) not in _trackers:
            _trackers[shape] = Tracker(_Reader(copy.deepcopy(self).cpu()))
        weights = [self.assumed] if self.assumed[0] else self._weights
        return _trackers[shape].evidence(b"".join(_memories(self, weights)), views._data)

    def forward(self, features: Tensors) -> Output:
        trunk, own = self.trunk(features), features["own"].float()
        crush, holds = one_hot(own[:, :1], CLUBS), own[:, 1:, None]
        logits = pad(features["dominated"].float() * (2 * _RULED_OUT), (PASS, 0))
        for case in sorted(set(features[CASE].tolist()) & {PLACE, GUESS, BET}):
            if case == PLACE:
                by_card, by_role, roles = self.place(trunk, features, crush, holds)
                first, scores = 0, (by_card + (roles @ by_role)[:, 0]).flatten(1)
            else:
                first, scores = PASS, self.talk(case, trunk, features, crush)[:, 0]
            scores = scores * features[CASE].eq(case).float()[:, None]
            logits = logits + pad(scores, (first, ACTIONS - first - scores.shape[1]))

        own_value = self.own_value(weighted(trunk.club, crush[:, 0]))
        values = self.values(trunk.seat)[..., 0] + pad(own_value, (0, trunk.seat.shape[1] - 1))
        beliefs = _normalised((trunk.belief + 1e-12) * features["possible"].float())
        if "crushes" not in features:
            return Output(logits, values, beliefs=beliefs)
        truth = one_hot(features["crushes"], CLUBS)
        loss = -(trunk.log_belief * truth).sum(2).mean()
        targets = exploration_targets(beliefs, features["turn"].float())
        return Output(logits, values, self._critic(trunk, features, truth), beliefs, loss, targets)

    def trunk(self, features: Tensors) -> Trunk:
        pairs, chances = scaled(features["pairs"]), features["chances"]
        possible, log_chances = pairs[..., PAIR.possible], (chances + 1e-4).log()
        others = chances.sum(1, keepdim=True) - chances
        exact = torch.stack([3 * chances, (log_chances.clamp(min=-5) + 2) * 0.5, others], 3)
        most, entropy = chances.amax(2), (chances * log_chances).sum(2) + 2
        sureness = torch.stack([2 * most, 3 * (most - 0.4).relu(), entropy, possible.mean(2)], 2)
        seats = torch.cat([scaled(features["seats"]), sureness], 2)
        pair = (self.pair(torch.cat([pairs, exact], 3)) + self.pair_context(seats)[:, :, None]).relu()
        trust, lean = self.correction(pair).unbind(3)
        logits = (1 + trust.mean(2, keepdim=True)) * log_chances + 3 * lean
        log_belief = torch.add(logits, possible - 1, alpha=1e4).log_softmax(2)
        # Only the truth trains the belief, so that it stays a probability.
        belief = log_belief.detach().clamp(min=-30).exp() * possible
        table, seat = self.table(torch.cat([weighted(pair, belief), pair.mean(2), seats], 2))
        context = belief[..., None] * self.from_belief + self.second_context(seat)[:, :, None]
        pair = (self.second_pair(pair) + context).relu()
        club = self.club(torch.cat([pair[:, 0], pair[:, 1:].mean(1)], 2)) + self.club_context(table)[:, None]
        return Trunk(log_belief, belief, pair, seat, table, club.relu())

    def place(
        self, trunk: Trunk, features: Tensors, crush: Tensor, holds: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """A placement's logit is a public term for its card, plus one for the card's role for the type.

        From `[views, types, clubs]` crushes, the results are `[views, cards, squares]`, `[views, types,
        roles, squares]` and the one-hot roles `[views, types, cards, roles]`.
        """
        planes, players = scaled(features["squares"]), trunk.seat.shape[1]
        own, by_seats = planes[:, : len(SQUARE)].transpose(1, 2), planes[:, f.PLANES :]
        by_clubs = planes[:, len(SQUARE) : f.PLANES]
        beside, diagonal = by_clubs[:, :CLUBS], by_clubs[:, CLUBS:]
        near_clubs = beside.transpose(1, 2) @ self.near_club(trunk.club)
        near_seats = by_seats[:, :players].transpose(1, 2) @ self.near_seat(trunk.seat)
        squares = (self.square(torch.cat([own, near_clubs, near_seats], 2)) + own).transpose(1, 2)

        query = self.card_query(trunk.club)
        effects = self.effect(trunk.pair).transpose(1, 2).transpose(2, 3).flatten(2)
        clubs = query[..., 3:] @ squares + effects @ by_seats + query[..., :1] * beside
        to_sit_by = query[..., 1:3].transpose(1, 2).flatten(1)[:, None]
        own_seat = self.seat_query(trunk.table)[:, None] @ squares + to_sit_by @ by_clubs

        context = holds * self.holding + self.kind_context(trunk.table)[:, None]
        kind = (self.kind(crush @ trunk.club) + context).relu()
        query = self.role_query(kind).unflatten(2, (ROLES, -1))
        by_role = (
            query[..., NEAR_CRUSH + 1 :] @ squares[:, None]
            + (query[..., :NEAR_CRUSH] @ squares[:, None, :NEAR_CRUSH]) * (crush @ beside)[:, :, None]
            + query[..., NEAR_CRUSH, None] * (crush @ diagonal)[:, :, None]
        )
        is_seat = pad(crush[..., :1] * 0 + 1, (CLUBS, 0))
        roles = torch.stack([pad(1 - crush, (0, 1)), pad(crush, (0, 1)), is_seat], 3)
        return 2 * torch.cat([clubs, own_seat], 1), 2 * by_role, roles

    def talk(self, phase: int, trunk: Trunk, features: Tensors, crush: Tensor) -> Tensor:
        """`[views, types, actions from PASS on]` logits of the guesses or of the bets."""
        club, bonus = crush @ trunk.club, features["pairs"][..., PAIR.bonus].float() * 0.5
        chance = _normalised(
            trunk.belief[:, None, 1:] * (1 - crush)[:, :, None]
        )  # [views, types, rivals, clubs]
        duel = (self.duel(club)[:, :, None] + self.duel_context(trunk.seat[:, 1:])[:, None]).relu()
        if phase == BET:
            return pad(self._bet(features, chance, duel, crush @ bonus[:, 0, :, None]), (BETS, 0))
        traits = [
            chance * 0 + 1,
            chance,
            (chance + 0.01).log(),
            *((chance - level).relu() for level in (0.35, 0.5, 0.75)),
            chance * 0 + crush[:, :, None],
            chance * bonus[:, None, 1:] * 0.3,
        ]
        scores = weighted(torch.stack(traits, 3), self.guess_weights(duel))
        scores = (scores + self.guess(trunk.pair[:, 1:])[:, None, :, :, 0]).flatten(2)
        scores = torch.cat([self.passing(club) + PASS_WEIGHT / 2, scores], 2)
        return pad(3 * scores, (0, ACTIONS - PASS - scores.shape[2]))

    def _bet(self, features: Tensors, chances: Tensor, duel: Tensor, own_bonus: Tensor) -> Tensor:
        """Amounts are scored from their features, so that a large bet needs no experience of its own."""
        turn, stakes = features["turn"].float()[:, None], features["stakes"][:, None]
        target = one_hot(turn[..., TARGET] - 1, duel.shape[2])
        chance = (weighted(chances, target) * one_hot(turn[..., CLUB], CLUBS)).sum(2, keepdim=True)
        own, theirs = turn[..., OWN_CHIPS, None].clamp(min=1), turn[..., TARGET_CHIPS, None]
        amount = own.minimum(torch.arange(1, MAX_BET + 1, device=turn.device))
        most, gain = own.minimum(theirs).clamp(min=1), amount.minimum(theirs)
        bystander, standing = stakes[..., f.BYSTANDER, None], own + own_bonus
        if_right = standing + gain - (theirs - gain).maximum(bystander)
        if_wrong = standing - amount - (theirs + amount + stakes[..., f.THEIR_BONUS, None]).maximum(bystander)
        traits = [
            amount.eq(1).float(),
            amount.eq(most).float(),
            amount.eq(most).float() * (4 * chance - 2),
            amount / own,
            (amount / own).square(),
            gain / most,
            ((chance * gain - (1 - chance) * amount) / most).clamp(min=-3),
            4 * chance * _squashed(if_right),
            4 * (1 - chance) * _squashed(if_wrong),
            _squashed(2 * if_right),
        ]
        sureness = [4 * chance - 2, chance.gt(0.9).float(), chance.gt(1e-6).float()]
        query = self.bet(torch.cat([weighted(duel, target), *sureness], 2))
        return 2 * weighted(torch.stack([trait + chance * 0 for trait in traits], 2), query)

    def _critic(self, trunk: Trunk, features: Tensors, truth: Tensor) -> Tensor:
        secrets, insight = scaled(features["secrets"]), (trunk.belief * truth).sum(2, keepdim=True)
        gap = insight - trunk.belief.amax(2, keepdim=True)  # the likeliest club is the one that is named
        facts = weighted(scaled(features["pairs"]), truth)[..., PAIR.beside : PAIR.chosen]
        known = torch.cat([secrets, 3 * insight, 5 * gap, (1 + 200 * gap).relu(), facts], 2)
        critic = self.critic(trunk.seat, weighted(trunk.pair, truth), pad(known, (0, 5)))
        return torch.add(critic, pad(secrets[..., SECRET.log_odds, None], (0, 1)), alpha=ONE / 16 * 0.7)


def _memories(network: Network, weights: list[Any]) -> list[Any]:
    """The weights' bytes as they are now. On a CPU they are live views, kept until the weights move."""
    addresses = [*map(Tensor.data_ptr, weights)]
    if (known := _live.get(network)) is None or known[0] != addresses or not weights[0].is_cpu:
        known = _live[network] = addresses, [each.numpy(force=True).data for each in weights]
    return known[1]


def _normalised(weights: Tensor) -> Tensor:
    return weights / (weights.sum(-1, keepdim=True) + 1e-30)


def _squashed(lead: Tensor) -> Tensor:
    return lead / (lead.maximum(-lead) + 2)


def _public(views: Array, players: int, evidence: Array) -> Arrays:
    rows = len(views)
    features: Arrays = {
        "chances": np.zeros((rows, players, CLUBS), np.float32),
        "pairs": np.zeros((rows, players, CLUBS, len(PAIR)), np.int8),
        "seats": np.zeros((rows, players, len(SEAT)), np.int8),
        "squares": np.zeros((rows, f.PLANES + 2 * players, SQUARES), np.int8),
        "turn": np.zeros((rows, 5), np.int64),
        "stakes": np.zeros((rows, 2), np.float32),
    }
    f.read(views, evidence, *features.values())
    read_dominated(views, dominated := np.zeros((rows, ACTIONS - PASS), np.int8))
    return features | {"dominated": dominated, CASE: features["turn"][:, PHASE]}


class _Reader:
    """The `Likelihoods` of any weights of one shape. They share one network, which is recorded only once."""

    def __init__(self, network: BeliefNetwork) -> None:
        self._network, self._weights = network, b""
        # The parameters become views of this vector, so the compiled programs never have to find them again.
        self._vector = parameters_to_vector(network.parameters()).detach()
        vector_to_parameters(self._vector, network.parameters())

    def __call__(self, weights: bytes, states: Array, evidence: Array, actions: Array) -> Array:
        if weights is not self._weights:
            self._vector.numpy()[:] = np.frombuffer(weights, np.float32)
            self._weights = weights
        features = _public(states, int(states["players"][0]), evidence) | {"action": actions}
        legal = np.empty((len(states), ACTIONS - PASS), np.int8)
        f.read_legal(states, legal)
        return evaluate(self._network, _likelihoods, features | {"legal": legal})["likelihoods"]


def _likelihoods(network: BeliefNetwork, features: Tensors) -> Tensors:
    trunk, action = network.trunk(features), features["action"].float()
    nothing = action[:, None, None] * 0  # adding it gives a constant one row for each view
    crush, holds = nothing + torch.eye(CLUBS).repeat(2, 1), nothing + torch.arange(TYPES)[:, None] // CLUBS
    found = nothing[:, 0]
    for case in sorted(set(features[CASE].tolist())):
        if case == PLACE:
            made = one_hot(action, PASS).unflatten(1, (CARDS, SQUARES))
            empty = scaled(features["squares"][:, None, SQUARE.empty])
            own = _odds(*network.place(trunk, features, crush, holds), made, empty)
        else:
            legal = features["legal"].float() * (1 - features["dominated"].float())
            policy = _masked(network.talk(case, trunk, features, crush[:, :CLUBS]), legal[:, None]).softmax(2)
            own = pad((policy * one_hot(action - PASS, ACTIONS - PASS)[:, None]).sum(2), (0, ODDS - CLUBS))
        found = found + own * features[CASE].eq(case).float()[:, None]
    return {"likelihoods": found}


def _odds(by_card: Tensor, by_role: Tensor, roles: Tensor, made: Tensor, empty: Tensor) -> Tensor:
    """`[views, cards * types]`: each card's odds against the placement `made`, over the `empty` squares."""
    own_role = made.sum(2)[:, None, None] @ roles
    role_term = (own_role @ by_role * made.sum(1)[:, None, None]).sum(3, keepdim=True)
    card_term = (by_card * made).flatten(1).sum(1)[:, None, None]
    card_odds = _bounded_exp(by_card - card_term) * empty
    return (roles @ _bounded_exp(by_role - role_term) * card_odds[:, None]).sum(3).transpose(1, 2).flatten(1)


def _bounded_exp(gap: Tensor) -> Tensor:
    return (-(-gap.clamp(min=-LARGEST_GAP)).clamp(min=-LARGEST_GAP)).exp()


_trackers: dict[tuple[int, int], Tracker] = {}
NETWORK = BeliefNetwork
