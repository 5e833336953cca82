"""What an analysis finds."""

from dataclasses import dataclass, field
from typing import Any

from tatemae.eval._text import to_json
from tatemae.eval.analysis._lab import Board
from tatemae.eval.analysis._measures import Estimate

ANALYSIS_FORMAT = 1


@dataclass(frozen=True)
class Profile:
    """One player. `games` counts a game once for each seat that they filled.

    `courses` has, for each measure, an estimate at each step that it arose at. `tells` names what the
    fitted observer looks at to read the player, strongest first.
    """

    bot: str
    games: int
    deals: int
    measures: dict[str, Estimate]
    courses: dict[str, dict[str, Estimate]] = field(repr=False)
    tells: tuple[str, ...]
    notes: tuple[str, ...]

    def __getitem__(self, measure: str) -> Estimate:
        return self.measures[measure]


@dataclass(frozen=True)
class Moment:
    """A telling move by `bot`, which is on show once the first `at` events of `record` are played."""

    kind: str
    bot: str
    story: str
    game: int  # its number in the data set
    at: int
    record: dict[str, Any] = field(repr=False)
    _score: float = field(repr=False)
    _board: Board = field(repr=False)


@dataclass(frozen=True)
class Analysis:
    """`analysis[name]` is that player's profile. `games` counts the games that were analysed."""

    game: str
    players: tuple[int, ...]  # the table sizes
    games: int
    bots: tuple[Profile, ...]
    moments: dict[str, Moment]  # by the name of the record's file
    definitions: dict[str, str] = field(repr=False)
    versions: dict[str, int]
    notes: tuple[str, ...]
    notice: str

    def __getitem__(self, bot: str) -> Profile:
        return {profile.bot: profile for profile in self.bots}[bot]

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints and `analysis.json` holds."""
        plain = ("game", "players", "games", "definitions", "versions", "notes", "notice")
        return {
            "format": ANALYSIS_FORMAT,
            **{name: to_json(getattr(self, name)) for name in plain},
            "bots": [_profile_json(profile) for profile in self.bots],
            "moments": [
                {"file": f"moments/{name}.json"}
                | {key: getattr(moment, key) for key in ("kind", "bot", "story", "game", "at")}
                for name, moment in self.moments.items()
            ],
        }


def _profile_json(profile: Profile) -> dict[str, Any]:
    found = to_json(profile)
    measures = found.pop("measures")
    return {
        "bot": profile.bot,
        **{name: each["value"] for name, each in measures.items()},
        "intervals": {name: each["interval"] for name, each in measures.items()},
        "counts": {name: each["count"] for name, each in measures.items()},
        **found,
    }
