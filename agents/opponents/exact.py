"""The exact reader: Bayes' rule over what the seats hide, given the policies that they play by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents.bot import Abilities, RandomBot
from tatemae.agents.opponents.deals import deals_of
from tatemae.agents.opponents.likelihood import (
    Hypotheses,
    hand_keys,
    log_likelihoods,
    no_chance,
    policies,
    require_policy,
    telling_moves,
)
from tatemae.agents.registry import BotSource, load
from tatemae.agents.search.draws import draw_secrets
from tatemae.agents.search.values import sample_worlds
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import InputError, whole_number

DEALS = 2000
MAX_DEALS = 20_000
VIEWS_AT_ONCE = 64


@dataclass(frozen=True)
class Posterior:
    """What the seats hide. For a batch of views, each field has one more axis in front."""

    secrets: Array  # [seats, secrets] the probability of each crush, card or other secret
    hands: Array  # [seats, cards] how many copies of each card the hand is expected to hold
    picks: Array  # [seats, actions] where picks are simultaneous, the probability of each in this round
    exact: bool | Array  # whether every deal of the hidden hands was weighed, and not a sample of them
    effective_deals: float | Array  # how many independent deals such a sample is worth; inf if exact


def posterior(
    views: View | Views,
    bot: BotSource | Sequence[BotSource | None],
    *,
    spectator: bool = False,
    deals: int = DEALS,
    seed: int = 0,
) -> Posterior:
    """What a seat can infer about the secrets, if the others play by a known policy.

    Args:
        views: One view, or a batch of them.
        bot: A bot with `policy`, or a list with one for each seat, in which None is a player whose moves mean
            nothing.
        spectator: Infer without the viewer's own secrets.
        deals: If the hidden cards can lie in more ways than this, that many are sampled.
        seed: Fixes that sample.
    """
    batch = Views.of(views)
    game, deals = batch.game, whole_number("deals", deals, 1, MAX_DEALS)
    bots = seated(bot, game)
    for each in filter(None, bots):
        require_policy(each, "the exact posterior")
    found = Inference(game, bots, spectator, deals, whole_number("seed", seed, 0)).posterior(batch)
    if isinstance(views, View):
        parts = (getattr(found, field.name)[0] for field in fields(found))
        return Posterior(*(part if part.ndim else part.item() for part in parts))
    return found


def seated(bots: BotSource | Sequence[BotSource | None], game: Game) -> list[Any]:
    """A loaded bot for each seat, from one bot or a list by seat. None stays None."""
    listed = bots if isinstance(bots, list | tuple) else [load(bots, game.id)] * game.players
    if len(listed) != game.players:
        raise InputError(f"{len(listed)} bots were given for {game.players} players")
    return [None if bot is None else load(bot, game.id) for bot in listed]


class Pile(NamedTuple):
    """The seats whose hidden cards come from one pile, in one view."""

    seats: Array
    hands: Array  # [deals, seats of the pile, cards]
    log_prior: Array  # [deals]
    exact: bool


class Weighed(NamedTuple):
    """A pile, with the evidence taken in."""

    seats: Array
    hands: Array
    exact: bool
    chances: Array  # [deals]
    weights: Array  # [deals, all seats, secrets] each seat's own weights for its secret, given the deal
    secrets: Array  # [all seats, secrets] probabilities


@dataclass(frozen=True)
class Inference:
    """One way of reading a table. `bots` has each seat's policy, or None."""

    game: Game
    bots: Sequence[Any]
    spectator: bool = False
    deals: int = DEALS
    seed: int = 0
    floor: float = 0.0  # the least probability that a move is taken to have had
    muted: int | None = None  # the number of a decision from which nothing is inferred

    def posterior(self, views: Views) -> Posterior:
        game, secrets, size = self.game, self.game.secrets, len(views)
        shapes = len(secrets.names), len(secrets.cards), game.actions * game.simultaneous
        crushes, hands, picks = (np.zeros((size, game.players, width)) for width in shapes)
        effective = np.full(size, np.inf)
        hands[np.arange(size), views.seat] = secrets.hand_of(views._data, views.seat)
        for rows in _blocks(size):
            by_view = self._weigh(some := views.select(rows))
            for row, piles in zip(rows, by_view, strict=True):
                for pile in piles:
                    crushes[row] = pile.secrets
                    hands[row, pile.seats] = np.tensordot(pile.chances, pile.hands, 1)
                    if not pile.exact:
                        effective[row] = min(effective[row], 1 / (pile.chances**2).sum())
            if game.simultaneous:
                picks[rows] = self._picks(some, by_view)
        return Posterior(crushes, hands, picks, np.isinf(effective), effective)

    def weigh(self, views: Views) -> list[list[Weighed]]:
        """Each view's piles."""
        return [piles for rows in _blocks(len(views)) for piles in self._weigh(views.select(rows))]

    def sample(self, view: View, keys: Array, piles: list[Weighed] | None = None) -> Array:
        """A full state for each key, drawn from the posterior. Moves not yet shown are taken back.

        `piles` is what `weigh` gave for the view, if that is at hand.
        """
        secrets, generator = self.game.secrets, np.random.default_rng(keys[:1])
        states = sample_worlds(view._views, keys[None])
        for pile in piles or self._weigh(view._views)[0]:
            deal = generator.choice(len(pile.chances), len(keys), p=pile.chances)
            drawn = draw_secrets(secrets, pile.weights[deal], generator) if secrets.names else None
            for place, seat in enumerate(pile.seats):
                secret = None if drawn is None else drawn[:, seat]
                secrets.assume(states, np.full(len(keys), seat), secret, pile.hands[deal, place])
        return states

    def _weigh(self, views: Views) -> list[list[Weighed]]:
        """The states are stand-ins made from the views, so no secret can reach here."""
        secrets, states = self.game.secrets, stand_ins(views)
        timeline = unwind(self.game, states)
        evidence = telling_moves(timeline, states)
        evidence = evidence[timeline.order[evidence] != self.muted]
        cases, piles = self._cases(views), list(self._piles(views))

        hypotheses: dict[tuple[int, int], Hypotheses] = {}
        hand_in_deal: dict[tuple[int, int], Array] = {}
        for row, own in enumerate(piles):
            decisions = evidence[slice(*np.searchsorted(timeline.slot[evidence], [row, row + 1]))]
            # A policy is never asked about a secret that would leave another seat with none.
            jointly = secrets._joint(cases[row])
            for pile in own:
                for place, seat in enumerate(pile.seats.tolist()):
                    if len(moves := decisions[timeline.seat[decisions] == seat]) and self.bots[seat]:
                        hands = pile.hands[:, place]
                        _, first, same = np.unique(hand_keys(hands), return_index=True, return_inverse=True)
                        held = secrets.hand_of(states[row : row + 1], np.array([seat]))[0]
                        possible = np.flatnonzero(jointly[:, seat].any(0))
                        hypotheses[row, seat] = Hypotheses(moves, held, hands[first], possible)
                        hand_in_deal[row, seat] = same

        likelihoods = {}
        for bot in {id(bot): bot for bot in self.bots if bot}.values():
            theirs = [key for key in hypotheses if self.bots[key[1]] is bot]
            found = log_likelihoods(bot, timeline, [hypotheses[key] for key in theirs], self.floor)
            for key, logs in zip(theirs, found, strict=True):
                if logs.max() == -np.inf:
                    raise no_chance(timeline, hypotheses[key], all(pile.exact for pile in piles[key[0]]))
                likelihoods[key] = np.zeros((len(hand_in_deal[key]), cases[key[0]].shape[2]))
                likelihoods[key][:, hypotheses[key].secrets] = np.exp(logs - logs.max())[hand_in_deal[key]]
        return [
            [
                self._combine(pile, cases[row], [likelihoods.get((row, seat)) for seat in pile.seats])
                for pile in own
            ]
            for row, own in enumerate(piles)
        ]

    def _cases(self, views: Views) -> list[Array]:
        """Each view's `[cases, seats, secrets]` weights from the rules. With no secrets there is one."""
        secrets, data = self.game.secrets, views._data
        if not secrets.names:
            return [np.ones((1, self.game.players, 1))] * len(views)
        fits = secrets._weighted(secrets._fits(data, views.seat) | self.spectator)
        return [secrets.cases(data[row : row + 1]) * fits[row] for row in range(len(views))]

    def _piles(self, views: Views) -> Iterator[list[Pile]]:
        secrets, everyone = self.game.secrets, np.arange(self.game.players)
        public, own = secrets.hands(views._data), secrets.hand_of(views._data, views.seat)
        # A player whose moves mean nothing plays cards in a random order, which says nothing of the rest.
        played = public.played * np.array([bot is not None for bot in self.bots])[:, None]
        for row, viewer in enumerate(views.seat):
            hidden = everyone if self.spectator else everyone[everyone != viewer]
            seen = own[row] * (secrets.shared_pile and not self.spectator)
            piles = []
            for seats in [hidden] if secrets.shared_pile else hidden[:, None]:
                pile, sizes = public.pile[row, seats[0]] - seen, public.unknown[row, seats]
                hands, log_prior, exact = deals_of(pile, sizes, played[row, seats], self.deals, self.seed)
                piles.append(Pile(seats, hands + public.known[row, seats], log_prior, exact))
            yield piles

    def _combine(self, pile: Pile, cases: Array, likelihoods: list[Array | None]) -> Weighed:
        """`likelihoods` has `[deals, secrets]` for each of the pile's seats, or None where it is flat."""
        weights = np.ones((len(pile.hands), *cases.shape[1:]))
        for seat, likelihood in zip(pile.seats, likelihoods, strict=True):
            if likelihood is not None:
                weights[:, seat] = likelihood
        weights = (weights[:, None] * cases).reshape(-1, *cases.shape[1:])
        prior = np.exp(pile.log_prior - pile.log_prior.max()).repeat(len(cases))
        joint = self.game.secrets._joint(weights)
        joint *= prior[:, None, None]
        if not (total := joint[:, 0].sum()) > 0:
            raise InputError(
                "the policy gives no chance to these players' moves together, whatever they hide"
            )
        hands, secrets = pile.hands.repeat(len(cases), 0), joint.sum(0)[:, : len(self.game.secrets.names)]
        return Weighed(pile.seats, hands, pile.exact, joint[:, 0].sum(1) / total, weights, secrets / total)

    def _picks(self, views: Views, by_view: list[list[Weighed]]) -> Array:
        """`[views, seats, actions]`: each hidden hand's policy in this round, weighted by its chance."""
        game, states = self.game, copy_records(views._data)
        picks, due = np.zeros((len(views), game.players, game.actions)), np.flatnonzero(states["player"] >= 0)
        if not len(due):
            return picks
        game.secrets.reopen(states)
        if game.secrets.names:
            beliefs = np.stack([by_view[row][-1].secrets for row in due])
            picks[due] = self._picks_by_secret(copy_records(states, due), beliefs)
            return picks
        # By view and seat, the hands that it may hold and their chances. A viewer knows its own.
        own = game.secrets.hand_of(states, views.seat)
        held = {(row, views.seat[row]): (own[row, None], np.ones(1)) for row in due}
        for row in due:
            for pile in by_view[row]:
                held |= {(row, seat): (pile.hands[:, at], pile.chances) for at, seat in enumerate(pile.seats)}
        for seat, bot in enumerate(self.bots):
            hands, chances = zip(*(held[row, seat] for row in due), strict=True)
            rows, states["player"] = due.repeat([len(each) for each in chances]), seat
            picks[:, seat] = expected_picks(bot, game, states, rows, np.vstack(hands), np.hstack(chances))
        return picks

    def _picks_by_secret(self, states: Array, chances: Array) -> Array:
        """The same where seats hide a secret, with these `[states, seats, secrets]` chances, and no hand."""
        game, picks = self.game, np.zeros((len(states), self.game.players, self.game.actions))
        if game.secrets.cards:
            raise InputError("simultaneous picks can be read from a secret or from a hand, and not from both")
        for seat, bot in enumerate(self.bots):
            (rows, secrets), states["player"] = np.nonzero(chances[:, seat]), seat
            no_hands = np.zeros((len(rows), 0), np.int8)
            for at, policy in policies(bot or _Aimless(), game, states, rows, secrets, no_hands):
                np.add.at(picks[:, seat], rows[at], chances[rows[at], seat, secrets[at], None] * policy)
        return picks


class _Aimless(RandomBot):
    _abilities = Abilities(policy=True)

    def policy(self, views: Views) -> Array:
        return np.asarray(views.action_mask / views.action_mask.sum(1, keepdims=True))


def _blocks(size: int) -> list[Array]:
    return [np.arange(start, min(start + VIEWS_AT_ONCE, size)) for start in range(0, size, VIEWS_AT_ONCE)]


def expected_picks(bot: Any, game: Game, states: Array, rows: Array, hands: Array, chances: Array) -> Array:
    """`[states, actions]`: the mover's policy, averaged over the `hands` it may hold in `states[rows]`."""
    picks = np.zeros((len(states), game.actions))
    if bot is None:
        np.add.at(picks, rows, chances[:, None] * hands / hands.sum(1, keepdims=True))
        return picks
    for block, policy in policies(bot, game, states, rows, None, hands):
        np.add.at(picks, rows[block], chances[block, None] * policy)
    return picks
