"""A seat's view of Sit Near You, with named fields for bots written by hand."""

from functools import cached_property
from typing import Any

from tatemae.envs.builtin.sit_near_you import history
from tatemae.envs.builtin.sit_near_you.notation import SQUARE_NAMES
from tatemae.envs.builtin.sit_near_you.state import ALL_CLUBS, CENTRE, CLUB_NAMES, HAND_SIZE
from tatemae.envs.engine.state import NONE
from tatemae.envs.engine.view import View

_CLUB_SETS = [
    tuple(name for club, name in enumerate(CLUB_NAMES) if clubs >> club & 1) for clubs in range(ALL_CLUBS + 1)
]


class SitNearYouView(View):
    """Fields that are tuples over the players are indexed by seat number.

    Each of `years` has `first`, `centre`, `removed` and `turns`, and, once it has ended, `crushes` and
    `bonuses` by seat. A turn has `player`, `card`, `square`, `passed`, `guess` and `moves` (its text).
    A guess has `target`, `club` and, once the bet is made, `bet`, `right` and `winnings`.
    """

    @property
    def house_rules(self) -> dict[str, Any]:
        """Every house rule's value, such as `years`, whether or not it is the rulebook's."""
        return dict(self.game.settings.whole())

    @property
    def year(self) -> int:
        """From 1."""
        return int(self._state.year) + 1

    @property
    def phase(self) -> str:
        """The decision that is due: "place", "guess" or "bet"; or "deal" once a year has ended."""
        return ("place", "guess", "bet", "deal")[int(self._state.phase)]

    @property
    def years(self) -> tuple[history.Year, ...]:
        """Every year so far, turn by turn. The last is the present one."""
        return tuple(map(history.read_year, self._logs))

    @cached_property
    def _logs(self) -> list[history.YearLog]:
        return history.year_logs(self._state)

    def _by_seat(self, field: str) -> list[int]:
        numbers: list[int] = self._views._data[field].tolist()[0][: self.game.players]
        return numbers

    @property
    def hand(self) -> tuple[str, ...]:
        """The club cards in this seat's hand."""
        return history.club_list(self._state.hand[self.seat])

    @property
    def crush(self) -> str | None:
        """This seat's crush. It is None only before the first deal."""
        return self.crushes[self.seat]

    @property
    def crushes(self) -> tuple[str | None, ...]:
        """Each player's crush, or None where this seat has not been shown it."""
        return tuple([None if club == NONE else CLUB_NAMES[club] for club in self._by_seat("crush")])

    @property
    def chips(self) -> tuple[int, ...]:
        """Each player's chips."""
        return tuple(self._by_seat("chips"))

    @property
    def exposed(self) -> tuple[bool, ...]:
        """Whose crush has been guessed this year."""
        return tuple(map(bool, self._by_seat("exposed")))

    @property
    def has_guessed(self) -> tuple[bool, ...]:
        """Who has met this year's duty to guess."""
        return tuple(map(bool, self._by_seat("has_guessed")))

    @property
    def turns_left(self) -> tuple[int, ...]:
        """How many cards each player has yet to place this year, their own seat included."""
        turns = int(HAND_SIZE[self.players]) + 1
        return tuple([turns - squares.bit_count() for squares in self._by_seat("placed_by")])

    @property
    def seat_squares(self) -> tuple[str | None, ...]:
        """Where each player has sat down, or None."""
        return tuple([None if at == NONE else SQUARE_NAMES[at] for at in self._by_seat("seat_square")])

    @property
    def ruled_out(self) -> tuple[tuple[str, ...], ...]:
        """The clubs wrongly guessed for each player this year."""
        return tuple([_CLUB_SETS[clubs] for clubs in self._by_seat("ruled_out")])

    @property
    def board(self) -> dict[str, tuple[str, int | None]]:
        """Each taken square, in order: its card (a club or "seat"), and who placed it (None if dealt)."""
        board: dict[str, tuple[str, int | None]] = {}
        if self._logs:
            year = history.read_year(self._logs[-1])
            if year.centre:
                board[SQUARE_NAMES[CENTRE]] = (year.centre, None)
            board |= {turn.square: (turn.card, turn.player) for turn in year.turns}
        return board
