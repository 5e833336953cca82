"""Sit Near You's log, read back as years and turns, and its deals in a record."""

from dataclasses import dataclass
from functools import lru_cache
from struct import iter_unpack, unpack
from typing import NamedTuple

import numpy as np
from pydantic import AliasChoices, Field

from tatemae.envs.builtin.sit_near_you.notation import CARD_NAMES, SQUARE_NAMES, club_index
from tatemae.envs.builtin.sit_near_you.state import (
    CLUB_NAMES,
    CLUBS,
    COPIES,
    HAND_SIZE,
    PASSED,
    REMOVED,
    Deal,
    State,
)
from tatemae.envs.engine.game import Event
from tatemae.envs.engine.state import MAX_SEATS, NONE, Array
from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, Word, validate


@dataclass(frozen=True)
class Guess:
    target: int
    club: str
    bet: int | None  # None, like the next two, until the bet is made
    right: bool | None
    winnings: int | None  # negative for a wrong guess


@dataclass(frozen=True)
class Turn:
    player: int
    card: str  # a club, or "seat"
    square: str
    passed: bool  # whether they could have guessed and chose not to
    guess: Guess | None

    @property
    def moves(self) -> list[str]:
        """The text of the turn's decisions."""
        moves = [f"place {self.card} {self.square}"] + (["pass"] if self.passed else [])
        if self.guess:
            moves.append(f"guess {self.guess.target} {self.guess.club}")
        if self.guess and self.guess.bet:
            moves.append(f"bet {self.guess.bet}")
        return moves


@dataclass(frozen=True)
class Year:
    first: int
    centre: str | None
    removed: tuple[str, ...]
    turns: tuple[Turn, ...]
    crushes: tuple[str, ...] | None  # by seat; None, like the bonuses, until the year has ended
    bonuses: tuple[int, ...] | None


class YearLog(NamedTuple):
    """One year's part of the log. Unlike the state, it can be a cache's key."""

    players: int
    first: int
    centre: int
    removed: bytes
    shown: bytes
    bonus: bytes
    turns: bytes  # for each turn: its card, square, offset, club, bet and winnings


TurnLog = tuple[int, int, tuple[int, ...]]  # the number of players, whose turn it is, and those six


def club_list(counts: Array) -> tuple[str, ...]:
    return _clubs(bytes(counts.tolist()))


@lru_cache(1024)
def _clubs(counts: bytes) -> tuple[str, ...]:
    return tuple(name for name, count in zip(CLUB_NAMES, counts, strict=False) for _ in range(count))


def years(state: State) -> tuple[Year, ...]:
    return tuple(map(read_year, year_logs(state)))


def year_logs(state: State) -> list[YearLog]:
    columns = (
        state.turn_card,
        state.turn_square,
        state.turn_offset,
        state.turn_club,
        state.turn_bet,
        state.turn_winnings,
    )
    turns, players = np.array(columns).transpose(1, 2, 0), int(state.players)
    first, centre, removed, shown, bonus = state.first, state.centre, state.removed, state.shown, state.bonus
    return [
        YearLog(
            players,
            first.item(year),
            centre.item(year),
            removed[year].tobytes(),
            shown[year].tobytes(),
            bonus[year].tobytes(),
            turns[year].tobytes(),
        )
        for year in range(state.year + 1)
    ]


@lru_cache(256)
def read_year(log: YearLog) -> Year:
    shown, bonus = (unpack(f"{MAX_SEATS}b", field)[: log.players] for field in (log.shown, log.bonus))
    return Year(
        log.first,
        None if log.centre == NONE else CLUB_NAMES[log.centre],
        _clubs(log.removed),
        tuple(map(read_turn, turn_logs(log))),
        None if shown[0] == NONE else tuple(CLUB_NAMES[club] for club in shown),
        None if shown[0] == NONE else bonus,
    )


@lru_cache(256)
def turn_logs(log: YearLog) -> list[TurnLog]:
    players, first, turns = log.players, log.first, iter_unpack("6b", log.turns)
    return [
        (players, (first + number) % players, turn) for number, turn in enumerate(turns) if turn[0] != NONE
    ]


@lru_cache(4096)
def read_turn(log: TurnLog) -> Turn:
    (players, player, (card, square, offset, club, bet, winnings)), guess = log, None
    if club != NONE:
        answer = (None, None, None) if bet == NONE else (bet, winnings >= 0, winnings)
        guess = Guess((player + offset) % players, CLUB_NAMES[club], *answer)
    return Turn(player, CARD_NAMES[card], SQUARE_NAMES[square], offset == PASSED, guess)


def events(state: State) -> list[Event]:
    seats = range(state.players)
    found: list[Event] = []
    for year in years(state):
        hands = [[] if year.crushes else list(club_list(state.hand[seat])) for seat in seats]
        for turn in year.turns:
            hands[turn.player] += [turn.card] * (turn.card in CLUB_NAMES)
        deal = {
            "first": year.first,
            "centre": year.centre,
            "removed": sorted(year.removed),
            "hands": [sorted(hand) for hand in hands],
            "crushes": list(year.crushes or (CLUB_NAMES[state.crush[seat]] for seat in seats)),
        }
        found.append({"deal": deal})
        found += ({"player": turn.player, "move": move} for turn in year.turns for move in turn.moves)
    return found


class _Deal(Model):
    first: Whole
    centre: Word | None = Field(None, validation_alias=AliasChoices("centre", "center"))
    removed: list[Word]
    hands: list[list[Word]]
    crushes: list[Word]


class _DealEvent(Model):
    deal: _Deal


def _counts(clubs: list[str]) -> Array:
    return np.bincount([club_index(club) for club in clubs], minlength=CLUBS)


def parse_deal(state: State, event: Event, outcome: Deal) -> None:
    deal, players = validate(_DealEvent, event).deal, int(state.players)
    if (deal.centre is None) != (players == 5):
        raise InputError("the centre holds a card, except with five players, when it is null")
    if len(deal.removed) != REMOVED[players]:
        raise InputError(
            f"{REMOVED[players]} cards are removed with {players} players, not {len(deal.removed)}"
        )
    if [len(hand) for hand in deal.hands] != [HAND_SIZE[players]] * players:
        raise InputError(f"the deal needs {players} hands of {HAND_SIZE[players]} cards")
    if len(deal.crushes) != players:
        raise InputError(f"the deal needs {players} crushes, not {len(deal.crushes)}")
    removed, hands = _counts(deal.removed), np.array([_counts(hand) for hand in deal.hands])
    totals = removed + hands.sum(0) + _counts([] if deal.centre is None else [deal.centre])
    if totals.max() > COPIES:
        raise InputError(
            f"the deal has {totals.max()} {CLUB_NAMES[totals.argmax()]} cards, and there are {COPIES}"
        )
    if removed.max() == COPIES:
        raise InputError(
            f"all three {CLUB_NAMES[removed.argmax()]} cards are removed, so they must be drawn again"
        )
    if (crushes := _counts(deal.crushes)).max() > 1:
        raise InputError(f"two players share a crush ({CLUB_NAMES[crushes.argmax()]})")
    chips = state.chips[:players]
    starters = np.flatnonzero(chips == chips.max()).tolist()
    if deal.first not in starters:
        rule = (
            "any player starts the first year" if state.year == NONE else "the richest player starts the year"
        )
        raise InputError(f"{rule}: seat {' or '.join(map(str, starters))}, not {deal.first}")
    outcome.first, outcome.centre = deal.first, NONE if deal.centre is None else club_index(deal.centre)
    outcome.removed[:], outcome.hands[:players] = removed, hands
    outcome.crushes[:players] = [club_index(club) for club in deal.crushes]
