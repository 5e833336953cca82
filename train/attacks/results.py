"""What the attacks on a bot won, and how that reads."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tatemae.agents.registry import BotSource
from tatemae.agents.search.game_tree import Unsolvable
from tatemae.eval.exact.exploitability import exploitability
from tatemae.eval.matches.result import MatchResult
from tatemae.eval.reports.blocks import Block, Table, closing_blocks, ranged
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number
from tatemae.eval.runner.provenance import path_argument
from tatemae.train.attacks.curve import TrainingPoint
from tatemae.train.config import load_config


@dataclass(frozen=True, repr=False)
class AttackResult(MatchResult):
    """An attacker's match against a table of the bot. A budget that it did not use is 0."""

    attack: str  # its name
    method: str  # the attacker and its budget, in words
    steps: int  # that the exploiter trained for
    watched: int  # games that the reader learnt from
    simulations: int  # for each move of the search

    def rows(self) -> list[Row]:
        """Its match's, under the name of the `attack`."""
        return [{"attack": self.attack} | each for each in super().rows()]


@dataclass(frozen=True, repr=False)
class ExploitResult(AttackResult):
    """The strongest attack's result, and in `attacks` every one's, strongest first."""

    attacks: tuple[AttackResult, ...]  # by their mean returns
    curve: tuple[TrainingPoint, ...]  # the exploiter's, if one was trained
    still_rising: bool  # whether an exploiter's budget ran out before its curve was shown to be flat

    def rows(self) -> list[Row]:
        """Each attack's in turn, and then the exploiter's curve by `step`."""
        rows = [each for attack in self.attacks for each in attack.rows()]
        for point in self.curve:
            labels = {"attack": "train", "step": point.steps, "games": point.games}
            rows.append(row("training_return", point.mean_return, point.return_interval, **labels))
        return rows

    def blocks(self) -> list[Block]:
        """Its sentences and tables, as the terminal and the report show them."""
        several = len(self.attacks) > 1
        bots = f"The {'strongest ' if several else ''}attack, {self.attack},", self.bots[1]
        rows: list[list[Any]] = [
            [
                each.attack,
                ranged(each.win_share, each.interval),
                ranged(each.mean_return, each.return_interval, "+.3f"),
                number(each.games),
            ]
            for each in self.attacks
        ]
        return [
            *MatchResult.blocks(replace(self, bots=bots, counts={}, warnings=(), notice="")),
            *([Table(["attack", "win share", "mean return", "games"], rows)] if several else []),
            *(f"{each.attack}: {each.method}." for each in self.attacks),
            "This is a lower bound on how exploitable the bot is: a better attack may exist.",
            *closing_blocks(self.counts, self.warnings, self.notice),
        ]


def exact_blocks(game: str, bot: BotSource, config: str | None, options: dict[str, Any]) -> list[Block]:
    """The exact exploitability, if the game is small enough and the bot's policy is known."""
    try:
        exact = exploitability(game, bot, **load_config(config, game, "exploit").game_options(game, options))
    except Unsolvable:
        return []
    seats = ", ".join(f"{each:+.3f}" for each in exact.seats)
    return [f"Exactly, a best response has a mean return of {exact.value:+.3f} (by seat: {seats})."]


def folder_blocks(folder: Path) -> list[Block]:
    return [
        f"The report is {folder / 'report.html'}",
        f"The attackers can be named as bots: {path_argument(folder)} for the strongest, "
        f"or {folder / 'ATTACK.json'}.",
    ]
