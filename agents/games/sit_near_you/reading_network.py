"""The first Sit Near You network, with a belief that reads each rival's turns in order.

Checkpoints depend on this file, `turns.py` and `dominated.py`, and on what the first network depends on.
"""

import copy
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tatemae.agents.games.sit_near_you import features as f
from tatemae.agents.games.sit_near_you.columns import PAIR, SEAT
from tatemae.agents.games.sit_near_you.dominated import read_dominated
from tatemae.agents.games.sit_near_you.network import SitNearYouNetwork, exploration_targets, scaled, weighted
from tatemae.agents.games.sit_near_you.turns import CLUB_FEATURES, TURN_FEATURES, read_turns
from tatemae.agents.networks import _RULED_OUT, Arrays, Network, Output, Tensors
from tatemae.agents.networks.jit import CASE
from tatemae.agents.networks.layers import one_hot
from tatemae.envs.builtin.sit_near_you.state import ACTIONS, BET, CLUBS, DEAL, FIRST_BET, GUESS, PASS, PLACE
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views

# The cases are the game's phases and this one: a placement by a seat that pays no charge on leaks.
SPARRING = DEAL + 1
STANDING = SEAT.placing  # the seat features before those that say which decision is due
PLACING = ("effect", "effect_context", "effect_out", "card", "card_context", "card_query", "seat_query")


class TurnEncoder(nn.Module):
    """One recurrent cell goes over a rival's turns for each club, and gives evidence for that club.

    It also goes over their earlier years, for the crush that was shown. What it finds there sets the
    weights of this year's evidence, so a rival who was easy to read is believed, and a liar is not.
    """

    def __init__(self, cell: int) -> None:
        super().__init__()
        self.turn = nn.Linear(TURN_FEATURES, cell, bias=False)
        self.cell = nn.Linear(CLUB_FEATURES + cell, cell, bias=False)
        self.habits = nn.Linear(2 * cell + STANDING, 2 * cell)
        self.trust = nn.Linear(2 * cell, 2 * cell + 2)
        for weights in self.trust.parameters():
            nn.init.zeros_(weights)

    def forward(self, features: Tensors, seats: Tensor, logits: Tensor) -> Tensor:
        """`[views, rivals, clubs]` to add to the `logits` of a belief that sees only the present."""
        turns = self.turn(scaled(features["turns"]))[..., None, :]
        now = self._remember(features["turn_clubs"].float().transpose(3, 4), turns[:, 0])
        past = self._remember(features["past_clubs"].float()[..., None, :], turns[:, 1:])
        trust = self.trust(self.habits(torch.cat([past[..., 0, :].sum(1), seats[..., :STANDING]], 2)).relu())
        evidence: Tensor = (torch.cat([now, logits[..., None]], 3) @ trust[..., :-1, None])[..., 0]
        # Crushes differ, so what points to a club for one rival points away from it for the others.
        chances = (logits + evidence + _impossible(features)[:, 1:]).detach().softmax(2)
        crowding: Tensor = trust[..., -1:] * 4 * (chances - chances.sum(1, keepdim=True))
        return evidence + crowding

    def _remember(self, clubs: Tensor, turns: Tensor) -> Tensor:
        """From `[..., turns, clubs, features]`, the cell's last state and the sum of its states."""
        steps, size = clubs.unbind(-3), self.cell.out_features
        states = [pad(steps[0][..., :0], (0, size))]
        for step, turn in zip(steps, turns.unbind(-3), strict=True):
            states.append((self.cell(torch.cat([step, states[-1]], -1)) + turn).relu())
        return torch.cat([states[-1], torch.stack(states[1:]).sum(0)], -1)


class ReadingNetwork(SitNearYouNetwork):
    """It never makes a dominated guess or bet. In training, uncharged seats place by other layers."""

    jit = True

    def __init__(self, game: Game, pair: int = 32, width: int = 48, cell: int = 16) -> None:
        super().__init__(game, pair, width)
        self.reader = TurnEncoder(cell)
        self.sparring = nn.ModuleDict({name: copy.deepcopy(getattr(self, name)) for name in PLACING})

    def _inherit(self, other: Network) -> None:
        """From the first network too: a new reader adds nothing to the belief until it is trained."""
        weights = other.state_dict()
        if type(other) is SitNearYouNetwork:
            weights |= {f"sparring.{name}": weights[name] for name in self.sparring.state_dict()}
            weights |= self.reader.state_dict(prefix="reader.")
        self.load_state_dict(weights)

    def _uncharged(self, features: Arrays, rows: Array) -> Arrays:
        return features | {CASE: np.where(rows & (features[CASE] == PLACE), SPARRING, features[CASE])}

    def read(self, views: Views) -> Arrays:
        features = super().read(views) | read_turns(views._data, views.game.players)
        features["dominated"] = np.zeros((len(views), ACTIONS - PASS), np.int8)
        read_dominated(views._data, features["dominated"])
        features["turn"][:, f.OWN_CHIPS] += features[CASE] != BET  # the bet's head divides by it
        return features

    def forward(self, features: Tensors) -> Output:
        pairs, seats, turn = scaled(features["pairs"]), scaled(features["seats"]), features["turn"].float()
        pair = (self.pair(pairs) + self.pair_context(seats)[:, :, None]).relu()
        present, impossible = self.belief(pair)[..., 0] * 3, _impossible(features)
        evidence = pad(self.reader(features, seats[:, 1:], present[:, 1:].detach()), (0, 0, 1, 0))
        log_plain = (present + impossible).log_softmax(2)
        log_read = (present.detach() + evidence + impossible).log_softmax(2)
        # Only the truth trains a belief, so that it stays a probability.
        plain, read = (
            log.detach().clamp(min=-80).exp() * pairs[..., PAIR.possible] for log in (log_plain, log_read)
        )
        # The reader costs as much as all the rest. Placing does without it, so `jit` leaves it out there.
        guessing = (features[CASE].eq(GUESS) | features[CASE].eq(BET)).float()[:, None, None]
        belief = read * guessing + plain * (1 - guessing)
        summary = [weighted(pair, belief), pair.mean(2), belief.amax(2, keepdim=True), seats]
        table, seat = self.table(torch.cat(summary, 2))

        logits = pad(features["dominated"].float() * (2 * _RULED_OUT), (PASS, 0))
        for case in self._cases(features):
            if case == GUESS:
                first, scores = PASS, self._guess(pair, belief, seat, table)
            elif case == BET:
                first, scores = FIRST_BET, self._bet(belief, seat, table, turn)
            else:
                layers = cast(SitNearYouNetwork, self.sparring if case == SPARRING else self)
                scores = SitNearYouNetwork._place(layers, pair, belief, seat, table, features["squares"])
                first = 0
            scores = scores * features[CASE].eq(case).float()[:, None]
            logits = logits + pad(scores, (first, ACTIONS - first - scores.shape[1]))

        critic = loss = targets = None
        if "crushes" in features:
            truth = one_hot(features["crushes"], CLUBS)
            insight = (belief * truth).sum(2, keepdim=True)
            critic = self.critic(seat, weighted(pair, truth), insight, scaled(features["secrets"]))
            loss = -((log_plain + log_read * guessing) * truth)[:, 1:].sum(2).mean()
            targets = exploration_targets(belief, turn)
        return Output(logits, self.values(seat)[..., 0], critic, read, loss, targets)

    def _cases(self, features: Tensors) -> list[int]:
        return sorted(set(features[CASE].tolist()))


def _impossible(features: Tensors) -> Tensor:
    """`[views, seats, clubs]` logits that rule out the crushes which the rules do."""
    return (scaled(features["pairs"][..., PAIR.possible]) - 1) * 1e4


NETWORK = ReadingNetwork
