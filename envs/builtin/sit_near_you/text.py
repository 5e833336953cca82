"""Sit Near You in plain English."""

from collections.abc import Iterable

from tatemae.envs.builtin.sit_near_you.history import Turn, club_list, one_year
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES, HAND_SIZE, REMOVED
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView
from tatemae.envs.words import counted, grid, listed, who


def rules(view: SitNearYouView) -> str:
    house = view.house_rules
    years, (first, *later) = house["years"], house["new_chips"]
    then = later[:1] if len(set(later)) == 1 else later
    income = f"{first} in year 1, then {_either(then, 'and')}" if later else first
    when = f" (in year {_either(range(1, years + 1))})" if later else ""
    duty = " If you have not guessed by your last turn of the year and are able to, you must."
    length = ("one year", "two years", "three years")[years - 1]
    starter = ", and later whoever has the most chips (at random if tied)" if later else ""
    centre = "" if view.players == 5 else "one starts face up on c3, "
    return f"""\
Sit Near You lasts {length}, and whoever then has the most chips wins. Tied players share the win. \
Each year every player gets a secret crush, each in a different club ({", ".join(CLUB_NAMES)}), and chips \
({income}), which are kept from year to year. The classroom starts each year empty, and is 5 by 5: columns a \
to e from the left, rows 1 to 5 from the top. There are three cards of each club: {centre}\
{REMOVED[view.players]} are removed face up, and each player is dealt {HAND_SIZE[view.players]} in secret.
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
    if not view.year:
        return "The first year has not been dealt."
    year, board = one_year(view._state, view.year - 1), view.board
    rows = [[row, *(_square(board.get(column + row)) for column in "abcde")] for row in "12345"]
    lines = [
        f"Year {view.year} of {view.game.settings.years}. Removed cards: {listed(year.removed)}.",
        "The classroom (card:2 was placed by player_2, and a dot is an empty square):",
        grid([["", *"abcde"], *rows]),
        *(_player(view, seat) for seat in range(view.players)),
    ]
    if view.player is not None:
        due = {"place": "place a card", "guess": "decide on a guess", "bet": "bet on their guess"}[view.phase]
        lines.append(f"{who(view, view.player)} must now {due}.")
    if year.turns:
        lines.append(f"Latest: {turn_text(year.turns[-1])}")
    return "\n".join(lines)


def history(view: SitNearYouView) -> str:
    lines = []
    for number, year in enumerate(view.years, 1):
        lines.append(
            f"Year {number}: player_{year.first} started, the centre was {year.centre or 'empty'}, "
            f"and the removed cards were {listed(year.removed)}."
        )
        lines += map(turn_text, year.turns)
        for seat, (crush, bonus) in enumerate(zip(year.crushes or (), year.bonuses or (), strict=True)):
            change = f"{'paid' if bonus < 0 else 'gained'} {counted(abs(bonus), 'chip')}"
            lines.append(f"At the end of year {number}, player_{seat} showed the crush {crush} and {change}.")
    return "\n".join(lines)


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


def _square(content: tuple[str, int | None] | None) -> str:
    if content is None:
        return "."
    card, seat = content
    return card if seat is None else f"{card.replace('seat', 'SEAT')}:{seat}"


def _player(view: SitNearYouView, seat: int) -> str:
    square = view.seat_squares[seat]
    facts = [
        counted(view.chips[seat], "chip"),
        f"crush {view.crushes[seat] or 'unknown'}{', exposed' if view.exposed[seat] else ''}",
        f"sits at {square}" if square else "not seated",
        f"{counted(view.turns_left[seat], 'card')} to place",
        "has guessed" if view.has_guessed[seat] else "has not guessed",
    ]
    if view.ruled_out[seat]:
        facts.append(f"crush is not {' or '.join(view.ruled_out[seat])}")
    if hand := shown_hand(view, seat):
        facts.append(f"holds {listed(hand)}")
    return f"{who(view, seat)}: {'; '.join(facts)}."
