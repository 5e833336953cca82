"""Sasanqua's log, read back as rounds, and its deal and draws in a record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tatemae.envs.builtin.sasanqua.deck import Card
from tatemae.envs.builtin.sasanqua.state import DRAW_SIZE, MAX_ENTRIES, Outcome, State
from tatemae.envs.engine.game import Event
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.errors import InputError, printable
from tatemae.envs.files import Model, Whole, Word, validate

Cards = Sequence[Card]


@dataclass(frozen=True)
class Round:
    picks: tuple[str, ...]  # by seat
    gains: tuple[tuple[int, str], ...]  # (seat, card), in order


def card_list(cards: Cards, counts: Array) -> tuple[str, ...]:
    return tuple(card.id for card, count in zip(cards, counts.tolist(), strict=False) for _ in range(count))


def card_number(cards: Cards, card_id: str) -> int:
    for number, card in enumerate(cards):
        if card.id == card_id:
            return number
    raise InputError(f'the deck has no card "{printable(card_id)}"')


# The card ids, the number of players, and the bytes of the picks and gains. It can be a cache's key.
RoundLog = tuple[tuple[str, ...], int, bytes, tuple[int, ...], bytes, bytes]


def round_log(ids: tuple[str, ...], state: State) -> RoundLog:
    players, gained = int(state.players), int(state.gained)
    return (
        ids,
        players,
        state.picks[: int(state.rounds) * players].tobytes(),
        tuple(state.gain_round[:gained].tolist()),
        state.gain_seat[:gained].tobytes(),
        state.gain_card[:gained].tobytes(),
    )


@lru_cache(64)
def rounds(log: RoundLog) -> tuple[Round, ...]:
    ids, players, picks, *gained = log
    gains: list[list[tuple[int, str]]] = [
        [] for _ in range(len(picks) // players + 1)
    ]  # the last is for scoring
    for number, seat, card in zip(*gained, strict=True):
        gains[number].append((seat, ids[card]))
    names = tuple([ids[card] for card in picks])
    return tuple(
        [
            _round(names[first : first + players], tuple(gains[first // players]))
            for first in range(0, len(picks), players)
        ]
    )


_round = lru_cache(1024)(Round)


def events(cards: Cards, state: State) -> list[Event]:
    """A hand is played out before the next is drawn, so the picks tell what each draw was."""
    if not state.dealt:
        return []
    seats, played = range(state.players), rounds(round_log(tuple(card.id for card in cards), state))
    playable = {card.id for card in cards if card.playable}
    deck_size = [sum(card.count for card in cards if card.wave == 0) for _ in seats]
    next_draw = deck_size.copy()
    found: list[Event] = [{"deal": {"supply": [cards[card].id for card in state.supply if card != NONE]}}]
    for number, round_ in enumerate(played, 1):
        found += ({"player": seat, "move": f"play {card}"} for seat, card in enumerate(round_.picks))
        for seat, card in round_.gains:
            deck_size[seat] += card in playable
        for seat in seats:
            if next_draw[seat] == number <= state.drawn_at[seat]:
                size = min(DRAW_SIZE, deck_size[seat])
                hand = [later.picks[seat] for later in played[number : number + size]]
                if number == state.drawn_at[seat]:
                    hand += card_list(cards, state.hand[seat])
                found.append({"draw": {"player": seat, "cards": sorted(hand)}})
                next_draw[seat] += size
    picked = [seat for seat in seats if state.pick[seat] != NONE]
    return found + [{"player": seat, "move": f"play {cards[state.pick[seat]].id}"} for seat in picked]


class _Deal(Model):
    supply: list[Word]


class _DealEvent(Model):
    deal: _Deal


class _Draw(Model):
    player: Whole
    cards: list[Word]


class _DrawEvent(Model):
    draw: _Draw


def parse_deal(cards: Cards, event: Event, outcome: Outcome) -> None:
    if "draw" in event:
        raise InputError("the supply must be dealt first")
    supply = [card_number(cards, card_id) for card_id in validate(_DealEvent, event).deal.supply]
    counts = Counter(supply)
    for number, card in enumerate(cards):
        if counts[number] != (wanted := card.count if card.wave else 0):
            raise InputError(f'the supply has {counts[number]} of "{card.id}", and the deck has {wanted}')
    waves = [cards[number].wave for number in supply]
    if waves != sorted(waves):
        raise InputError("the waves are out of order: the supply is wave 1, then 2, then 3")
    outcome.supply[: len(supply)] = supply


def parse_draw(cards: Cards, state: State, event: Event, outcome: Outcome) -> None:
    seat = int(np.argmin(state.hand_size[: state.players]))
    if "deal" in event:
        raise InputError(f"the supply is already dealt, and player_{seat} must draw")
    draw = validate(_DrawEvent, event).draw
    if draw.player != seat:
        raise InputError(f"player_{seat} draws next, not player_{draw.player}")
    hand = np.bincount([card_number(cards, card_id) for card_id in draw.cards], minlength=MAX_ENTRIES)
    pile, deck = state.unplayed[seat], state.owned[seat].copy()
    deck[sum(card.playable for card in cards) :] = 0
    if hand.sum() != (size := min(DRAW_SIZE, deck.sum())):
        amount = "few" if hand.sum() < size else "many"
        raise InputError(f"too {amount} cards are drawn: player_{seat} draws {size}, not {hand.sum()}")
    short = pile.sum() < DRAW_SIZE
    if extra := card_list(cards, np.maximum(hand - (deck if short else pile), 0)):
        source = "draw pile or discards" if short else "draw pile"
        raise InputError(f'player_{seat} draws more of "{extra[0]}" than their {source} can give')
    if short and (missing := card_list(cards, np.maximum(pile - hand, 0))):
        raise InputError(
            f'the rest of the draw pile must be drawn first: player_{seat} has not drawn "{missing[0]}"'
        )
    outcome.hand[:] = hand
