"""Sit Near You in plain English."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from tatemae.envs.builtin.sit_near_you.history import (
    Turn,
    TurnLog,
    YearLog,
    club_list,
    read_turn,
    read_year,
    turn_logs,
)
from tatemae.envs.builtin.sit_near_you.notation import SQUARE_NAMES
from tatemae.envs.builtin.sit_near_you.state import CENTRE, CLUB_NAMES, CLUBS, HAND_SIZE, REMOVED, SQUARES
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE
from tatemae.envs.words import YOU, counted, grid, tallied, who

_DUE = {"place": "place a card", "guess": "decide on a guess", "bet": "bet on their guess"}
_ROWS = [(row, 5 * place) for place, row in enumerate("12345")]  # each with its first square
_CENTRES = {NONE: "", **dict(enumerate(CLUB_NAMES))}


def rules(view: SitNearYouView) -> str:
    return _rules(view.game)


@lru_cache(16)
def _rules(game: Game) -> str:
    house, players = game.settings.whole(), game.players
    years, (first, *later) = house["years"], house["new_chips"]
    then = later[:1] if len(set(later)) == 1 else later
    income = f"{first} in year 1, then {_either(then, 'and')}" if later else first
    when = f" (in year {_either(range(1, years + 1))})" if later else ""
    duty = " If you have not guessed by your last turn of the year and are able to, you must."
    length = ("one year", "two years", "three years")[years - 1]
    starter = ", and later whoever has the most chips (at random if tied)" if later else ""
    centre = "" if players == 5 else "one starts face up on c3, "
    return f"""\
Sit Near You lasts {length}, and whoever then has the most chips wins. Tied players share the win. \
Each year every player gets a secret crush, each in a different club ({", ".join(CLUB_NAMES)}), and chips \
({income}), which are kept from year to year. The classroom starts each year empty, and is 5 by 5: columns a \
to e from the left, rows 1 to 5 from the top. There are three cards of each club: {centre}\
{REMOVED[players]} are removed face up, and each player is dealt {HAND_SIZE[players]} in secret.
Turns go in the order of the players' numbers, round and round. At first a random player starts{starter}.
On your turn, place one card on an empty square: a club card, or your own seat, which you place once a \
year. Then pass, or guess another player's crush ("guess 2 art" names player_2) and bet from 1 chip to all \
that you have. Each of those steps is a move of its own, and without chips you cannot guess. Everyone hears \
the answer. If you are right, you take that many chips from them, or all they have, and they are exposed. If \
you are wrong, they get your bet. Any club may be named, as a bluff too. An exposed player plays on, but \
cannot be named again that year.{duty if house["duty_to_guess"] else " Nobody ever has to guess."}
When the room is full and that turn is over, the crushes are shown. An exposed player neither gains nor \
pays. Anyone else gains {_either(house["beside_bonus"])} chips{when} if a card of their crush's club is in \
front of, behind, left or right of their seat; gains {house["diagonal_bonus"]} if one is only diagonally \
next to it; and otherwise pays {house["far_penalty"]}. More such cards add nothing, and chips never fall \
below 0."""


def _either(numbers: Iterable[int], last_word: str = "or") -> str:
    *others, last = map(str, numbers)
    return f"{', '.join(others)} {last_word} {last}" if others else last


def situation(view: SitNearYouView) -> str:
    if not (logs := view._logs):
        return "The first year has not been dealt."
    year, player = logs[-1], view.player
    turns = [*map(_told, turn_logs(year))]
    lines = [
        f"Year {len(logs)} of {view.game.settings.years}. Removed cards: {_removed(year.removed)}.",
        "The classroom (card:2 was placed by player_2, and a dot is an empty square):",
        _classroom(year.centre, turns),
        *_players(view),
    ]
    if player is not None:
        lines.append(f"{who(view, player)} must now {_DUE[view.phase]}.")
    if turns:
        lines.append(f"Latest: {turns[-1].words}")
    return "\n".join(lines)


def history(view: SitNearYouView) -> str:
    return "\n".join([_year_text(number, log) for number, log in enumerate(view._logs, 1)])


@lru_cache(256)
def _year_text(number: int, log: YearLog) -> str:
    lines = [
        f"Year {number}: player_{log.first} started, the centre was {_CENTRES[log.centre] or 'empty'}, "
        f"and the removed cards were {_removed(log.removed)}.",
        *[_told(turn).words for turn in turn_logs(log)],
    ]
    if log.shown[0] < CLUBS:  # as an unsigned byte, NONE is above every club
        year = read_year(log)
        for seat, (crush, bonus) in enumerate(zip(year.crushes or (), year.bonuses or (), strict=True)):
            change = f"{'paid' if bonus < 0 else 'gained'} {counted(abs(bonus), 'chip')}"
            lines.append(f"At the end of year {number}, player_{seat} showed the crush {crush} and {change}.")
    return "\n".join(lines)


class _Told(NamedTuple):
    words: str
    square: int
    cell: str  # what the classroom then shows on that square


@lru_cache(4096)
def _told(log: TurnLog) -> _Told:
    turn = read_turn(log)
    cell = f"{'SEAT' if turn.card == 'seat' else turn.card}:{turn.player}"
    return _Told(turn_text(turn), SQUARE_NAMES.index(turn.square), cell)


@lru_cache(256)
def _removed(counts: bytes) -> str:
    return tallied(CLUB_NAMES, counts)


def turn_text(turn: Turn) -> str:
    placed = "sat down" if turn.card == "seat" else f"placed {turn.card}"
    words, guess = f"player_{turn.player} {placed} at {turn.square}", turn.guess
    if guess is None:
        return f"{words}{' and passed' if turn.passed else ''}."
    words += f", guessed {guess.club} for player_{guess.target}"
    if guess.winnings is None:
        return f"{words}, and has yet to bet."
    result = "right, and took" if guess.right else "wrong, and paid"
    return f"{words} and bet {guess.bet}: {result} {counted(abs(guess.winnings), 'chip')}."


def compact(view: SitNearYouView) -> str:
    """A line for each turn, and then how things stand. Lists go by seat."""
    lines = []
    for number, year in enumerate(view.years, 1):
        lines.append(
            f"Year {number}: first {year.first}, centre {year.centre or 'empty'}, "
            f"removed {' '.join(year.removed)}"
        )
        lines += map(_compact_turn, year.turns)
        if year.crushes and year.bonuses:
            bonuses = " ".join(f"{bonus:+}" for bonus in year.bonuses)
            lines.append(f"Crushes: {' '.join(year.crushes)}, bonuses {bonuses}")
    lines.append(f"Chips: {' '.join(map(str, view.chips))}")
    if exposed := [str(seat) for seat, is_exposed in enumerate(view.exposed) if is_exposed]:
        lines.append(f"Exposed: {' '.join(exposed)}")
    seated, hand = view.seat_squares[view.seat] or "none", " ".join(view.hand) or "none"
    return "\n".join([*lines, f"Crush: {view.crush or 'none'}, seat: {seated}, hand: {hand}"])


def _compact_turn(turn: Turn) -> str:
    """A pass goes without saying, as at a table."""
    words, guess = f"{turn.player} {turn.card} {turn.square}", turn.guess
    if guess is None:
        return words
    words += f" guess {guess.target} {guess.club}"
    if guess.winnings is None:
        return words
    return f"{words} bet {guess.bet} {f'won {guess.winnings}' if guess.right else 'lost'}"


def shown_hand(view: SitNearYouView, seat: int) -> tuple[str, ...]:
    """A player's club cards, as far as the view holds them."""
    return club_list(view._state.hand[seat])


def _classroom(centre: int, turns: list[_Told]) -> str:
    cells = ["."] * SQUARES
    cells[CENTRE] = _CENTRES[centre] or "."
    for _, square, cell in turns:
        cells[square] = cell
    return grid((("", *"abcde"), *[(row, *cells[at : at + 5]) for row, at in _ROWS]))


def _players(view: SitNearYouView) -> list[str]:
    viewer, hands = view.seat, map(tuple, view._state.hand[: view.players, :CLUBS].tolist())
    standing = view.chips, view.crushes, view.exposed, view.seat_squares, view.turns_left, view.has_guessed
    return [
        f"player_{seat}{YOU if seat == viewer else ''}: {_player(*facts)}."
        for seat, facts in enumerate(zip(*standing, view.ruled_out, hands, strict=True))
    ]


@lru_cache(1024)
def _player(
    chips: int,
    crush: str | None,
    exposed: bool,
    square: str | None,
    turns_left: int,
    has_guessed: bool,
    ruled_out: tuple[str, ...],
    hand: tuple[int, ...],
) -> str:
    facts = [
        counted(chips, "chip"),
        f"crush {crush or 'unknown'}{', exposed' if exposed else ''}",
        f"sits at {square}" if square else "not seated",
        f"{counted(turns_left, 'card')} to place",
        "has guessed" if has_guessed else "has not guessed",
    ]
    if ruled_out:
        facts.append(f"crush is not {' or '.join(ruled_out)}")
    if any(hand):
        facts.append(f"holds {tallied(CLUB_NAMES, hand)}")
    return "; ".join(facts)
