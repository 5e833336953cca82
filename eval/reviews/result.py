"""A review, and how it reads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from tatemae.agents.bot import Bot
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.records.typed import Seats
from tatemae.eval.reports.blocks import Block, Heading, Table, closing_blocks
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row

REVIEW_FORMAT = 1

Json = dict[str, Any]


class Tells(Protocol):
    """A game's part `review`. The table's page words the same entries, in the game's `review.js`."""

    METHOD: str  # how to read `blocks`

    def when(self, view: Any) -> dict[str, int]:
        """Where in the game a decision comes, such as its round."""

    def given_away(self, last: Any, events_before: Array, adviser: Bot) -> list[Json]:
        """What a seat's moves told an onlooker, from its last view. Each `at` counts the events up to one."""

    def blocks(self, told: list[Json], name: str, spoken: Callable[[str], str]) -> Iterable[Block]:
        """Those entries for a reader. `spoken` puts the players' names into a move."""

    def rows(self, told: list[Json]) -> Iterable[Row]:
        """Their figures, each labelled with its `move`."""


REVIEW = Part("review", Tells, "tatemae.eval.reviews.{}")


@dataclass(frozen=True)
class SeatReview:
    """One player's game. The entries are dicts.

    Each of `costliest` has the `move`, the bot's move `instead`, the `chance` to win and `chance_instead`,
    `when` it came, and `at`, the number of events before it. `told` is what the moves gave away: an entry for
    each year of Sit Near You, or each round of Sasanqua.
    """

    seat: int
    costliest: list[Json]
    told: list[Json]


@dataclass(frozen=True, repr=False)
class Review(Result):
    """What `review` found. `names` has every seat, and `seats` those that were reviewed."""

    format: int
    game: str
    bot: str
    names: tuple[str, ...]
    seats: tuple[SeatReview, ...]
    warnings: tuple[str, ...]
    notice: str

    def blocks(self) -> list[Block]:
        """For each player, the costliest decisions and then what their moves gave away."""
        game, part = make_game(self.game, players=len(self.names)), REVIEW.of(self.game)
        spoken = Seats(game, list(self.names)).spoken
        found: list[Block] = [f"{game.title}, reviewed by {self.bot}."]
        for each in self.seats:
            name = self.names[each.seat]
            found += [Heading(name), self._costliest(each.costliest, name, spoken)]
            found += part.blocks(each.told, name, spoken) if part and each.told else ()
        found.append(f"The chances to win are estimates by {self.bot}, from what the player could know then.")
        return [*found, *([part.METHOD] if part else []), *closing_blocks({}, self.warnings, self.notice)]

    def _costliest(self, decisions: list[Json], name: str, spoken: Callable[[str], str]) -> Block:
        if not decisions:
            return f"{name}: no decision was clearly worse than the move of {self.bot}."
        rows = [
            [
                ", ".join(f"{unit} {number}" for unit, number in _when(each).items()),
                spoken(each["move"]),
                whole_percent(each["chance"]),
                spoken(each["instead"]),
                whole_percent(each["chance_instead"]),
            ]
            for each in decisions
        ]
        return Table(
            ["when", "played", "to win", "better", "to win"], rows, f"{name}: the costliest decisions"
        )

    def rows(self) -> list[Row]:
        """The two chances of each costly decision, and the onlooker's figures for each move."""
        found, part = [], REVIEW.of(self.game)
        for each in self.seats:
            own = [
                row(measure, line[measure], **_when(line), move=line[move])
                for line in each.costliest
                for measure, move in (("chance", "move"), ("chance_instead", "instead"))
            ]
            own += part.rows(each.told) if part else ()
            found += [{"seat": each.seat, "name": self.names[each.seat]} | figure for figure in own]
        return found


def whole_percent(share: float) -> str:
    """As the table's page writes it, with halves rounded up."""
    return "<1%" if 0 < share < 0.005 else f"{int(share * 100 + 0.5)}%"


def _when(decision: Json) -> dict[str, int]:
    return decision["when"] or {"event": decision["at"]}
