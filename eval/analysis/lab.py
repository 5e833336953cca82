"""What a game supplies to be analysed, and the decisions that it is given."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import accumulate
from math import inf
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from tatemae.agents.costs import Counts
from tatemae.agents.opponents.cases import ANY_GAME, require_secrets
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class, games, make_game
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import Timeline, unwind
from tatemae.envs.engine.view import Views, views_of
from tatemae.eval.analysis.measures import Axis, Measure, Sample, share
from tatemae.eval.analysis.target_model import Choices

EXACT_LEAK, LIE_RATE = "exact_leak_bits", "lie_rate"
WHOLE = Axis("", ("all",))  # for a measure with no course
MOTIVES = {
    each.name: each
    for each in (
        Measure(
            "merit",
            "return",
            WHOLE,
            "What a move gains over the policy's likeliest other move, if rivals infer nothing from either: "
            "in win share, or in score under that reward. From paired play-outs at a table of the bot.",
            span=0.1,
            optional=True,
        ),
        Measure(
            "signal",
            "return",
            WHOLE,
            "What the move gains besides, when the rivals know the policy and read it exactly.",
            span=0.1,
            optional=True,
        ),
        share(
            "paid_bluff_rate",
            WHOLE,
            "Moves whose merit is clearly below 0 and whose signal is clearly above it.",
            optional=True,
        ),
    )
}
COMMON_SECTIONS = {
    "Merit and signal": tuple(MOTIVES.values()),
    "Time": (
        Measure(
            "decision_seconds",
            "seconds",
            WHOLE,
            "How long a decision takes, where the records note it.",
            bounds=(0.0, inf),
            optional=True,
        ),
    ),
    "Results": (share("win_share", WHOLE, "Games won, with a tie shared. It depends on the rivals."),),
}


class Games(NamedTuple):
    """Finished games at tables of one size."""

    finals: Array  # [games] the states at the end
    numbers: Array  # [games] each game's place in the whole analysis
    deals: Array  # [games] uint64, equal for games that share a deal
    names: Array  # [games, seats] str
    beliefs: Array | None = None  # as in `Decisions`

    def select(self, slots: Array) -> "Games":
        """Some of the games, without the beliefs."""
        return Games(copy_records(self.finals, slots), *(part[slots] for part in self[1:-1]))


@dataclass(frozen=True)
class Decisions(Timeline):
    """Every decision of some `Games`, game by game and in order, with all the secrets."""

    finals: Array
    numbers: Array
    deals: Array
    names: Array
    beliefs: Array | None = None  # [decisions, seats, secrets or picks] the mover's own; NaN if not stated
    seconds: Array | None = None  # [decisions] how long each took; NaN if that is not known

    @classmethod
    def of(cls, game: Game, games: Games) -> "Decisions":
        timeline = unwind(game, games.finals)
        return cls(game, timeline.slot, timeline.states, timeline.actions, *games)

    @cached_property
    def mover(self) -> Array:
        """The name of who decides."""
        return np.asarray(self.names[self.slot, self.seat])

    @cached_property
    def win_share(self) -> Array:
        """How the game ended for the mover."""
        winners = self.finals["winners"][self.slot]
        return np.asarray((winners >> self.seat & 1) / np.bitwise_count(winners))

    @cached_property
    def views(self) -> Views:
        return views_of(self.game, self.states, np.arange(len(self.states)), self.seat)


class GameBatch(NamedTuple):
    """One task's finished games, by table size, and how many others it left out for each reason."""

    tables: list[Decisions]
    left_out: Counter[str]
    counts: Counts  # of its text bots


def at_table_of(game: Game, players: int) -> Game:
    if players == game.players:
        return game
    return make_game(game.id, players=players, reward=game.reward, **game.stored_options())


class Cell(NamedTuple):
    """One square of a moment's picture. `role` is "move", "key", "other" or empty."""

    text: str
    role: str = ""


Board = tuple[tuple[Cell, ...], ...]


class Highlights(NamedTuple):
    """Candidates for one kind of moment. `tell(i)` gives the i-th one's story and picture."""

    decision: Array  # the last decision to be played when the moment is shown
    seat: Array  # whose moment it is
    score: Array  # how telling each is; those at or below 0 are never shown
    tell: Callable[[int], tuple[str, Board]]


class ObservedTurns(NamedTuple):
    """The turns that the fitted observer may be asked about. Each is `[turns]`, in the order of play."""

    decision: Array
    step: Array  # on the measures' axis
    payoff: Array  # what the player went on to gain


class Observations(NamedTuple):
    """What a game's lab sees in some decisions."""

    samples: Mapping[str, Sample]  # by measure
    turns: ObservedTurns
    highlights: Mapping[str, Highlights]  # by kind
    placements: tuple[Array, Array] | None = None  # records for the lab's `choices`, and each one's decision


# `chances(decisions, prior)`: `exact_chances` for those decisions, with NaN where the mover is not read.
Chances = Callable[[Array, Array], Array]


class Ranking(NamedTuple):
    """The words for one sentence of the summary."""

    measure: str
    most: str  # what the player with the highest value does
    figure: str  # what that value means, with a {} for it
    unit: str
    none: str  # the whole sentence, if no value is clearly above 0


@dataclass(frozen=True)
class Lab:
    """One game's measures. `gain`, `loss` and `payoff` name the ones that the fitted observer gives."""

    sections: Mapping[str, tuple[Measure, ...]]
    headlines: tuple[str, ...]
    gain: str
    loss: str
    payoff: str
    moments: Mapping[str, tuple[str, str]]  # for each kind, a heading and the key to its pictures
    observe: Callable[[Decisions], Observations]
    columns: Callable[[Decisions], dict[str, Array]]  # for the data set
    labels: Callable[[Any], Sequence[str]]  # what the numbers of a game's cards mean there
    versions: Mapping[str, int]  # of any fixed yardsticks that the measures use
    secret: str  # what the observer predicts, as the summary words it
    ranking: Ranking  # the summary's sentence after the one on leaks
    exact: Callable[[Decisions, Chances], dict[str, Sample]]  # the measures that need a policy
    exact_seats: Mapping[int, int]  # by table size, the seats' games that they get by default
    per_move: tuple[str, ...]  # the measures that are also columns of the data set
    placebo: str = "random"  # a bot whose play means nothing
    placebo_rival: str = "heuristic"  # whom it plays, if the players cannot be asked to
    choices: Callable[[Array], Choices] | None = None  # for `lie_rate`
    misled: str = ""  # the measure of how often the fitted observer is misled, if there is one
    scored_beliefs: Callable[[Array], Array] | None = None  # the states in which beliefs count, if not all

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return {measure.name: measure for section in self.sections.values() for measure in section}

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each measure has its cells, when they lie end to end."""
        measures = self.measures.values()
        ends = accumulate(each.cells for each in measures)
        return {each.name: slice(end - each.cells, end) for each, end in zip(measures, ends, strict=True)}

    def of_people(self, measured: Container[str]) -> list[Measure]:
        """The headlines of a study, among those that were measured."""
        names = ("win_share", "decision_seconds", "belief_log_loss", "rules_log_loss", *self.headlines)
        return [self.measures[name] for name in names if name in measured]

    @property
    def cells(self) -> int:
        return sum(measure.cells for measure in self.measures.values())


class Analysed(Protocol):
    """A game's part `analysis`."""

    LAB: Lab


ANALYSIS = Part("analysis", Analysed, "tatemae.eval.analysis.games.{}.lab")


def lab_for(game: Game | type[Game]) -> Lab:
    own = ANALYSIS.of(game.id)
    if isinstance(game, Game):
        require_secrets(game, "an analysis", own)
    return own.LAB if own else _lab_of_any_game()


def stored_lab(game: str) -> Lab:
    """The measures of a stored analysis, whose game may not be known here."""
    return lab_for(game_class(game)) if game in games() else _lab_of_any_game()


def _lab_of_any_game() -> Lab:
    return cast(Analysed, import_module(ANALYSIS.home.format(ANY_GAME))).LAB
