"""`regret`: what bots lose against the best moves, in the positions of an exported file."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from tatemae.agents.bot import Bot, RandomBot, abilities, checked_actions
from tatemae.agents.costs import count_warnings, stated_fingerprint, take_counts
from tatemae.agents.llm.runs import keeping_replies
from tatemae.agents.opponents.likelihood import checked_policy
from tatemae.agents.seats import apart
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.files import Model, file_error, validate
from tatemae.envs.notes import collecting, noted
from tatemae.envs.records.record_set import batched
from tatemae.envs.records.repeats import rules_of
from tatemae.eval.reports.blocks import Block, Table, closing_blocks, ranged
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.runner.entrants import Bots, entrants
from tatemae.eval.runner.job import Progress
from tatemae.eval.stats import Estimate, Tally, estimate
from tatemae.train.llm.rows import view_of

ROWS_AT_ONCE = 64


@dataclass(frozen=True, repr=False)
class RegretResult(Result):
    """Each figure has a `value`, a 95% `interval` over the deals, and the `count` of positions."""

    reward: str  # "win" if a regret is a win share, and "score" if it is in points
    deals: int  # how many the positions come from
    regrets: dict[str, Estimate]  # by bot: the best move's value less that of its own, on average
    changes: dict[str, Estimate]  # for each bot after the first: its regret less the first one's
    counts: dict[str, dict[str, float]]  # by bot, what it counted, such as its calls to a model
    warnings: tuple[str, ...]  # sentences that change what the figures mean
    notice: str  # what must be said wherever the game is presented

    def rows(self) -> list[Row]:
        measures = {"regret": self.regrets, "change": self.changes}
        return [
            row(measure, each.value, each.interval, bot=bot)
            for measure, by_bot in measures.items()
            for bot, each in by_bot.items()
        ]

    def blocks(self) -> list[Block]:
        form, (first, *_) = "z.2%" if self.reward == "win" else "z.3f", self.regrets
        columns = [self.regrets, self.changes] if self.changes else [self.regrets]
        lines = [
            [
                bot,
                *(
                    ranged(each[bot].value, each[bot].interval, form) if bot in each else ""
                    for each in columns
                ),
            ]
            for bot in self.regrets
        ]
        caption = (
            f"The {'win share' if self.reward == 'win' else 'points'} lost at each choice, in "
            f"{self.regrets[first].count:,} positions from {self.deals:,} deals, with 95% intervals."
        )
        table = Table(["Bot", "Regret", "Less the first bot's"][: 1 + len(columns)], lines, caption)
        return [table, *closing_blocks(self.counts, self.warnings, self.notice)]


class _Row(Model):
    model_config = ConfigDict(extra="ignore")

    format: Literal[1]
    values: Annotated[list[float], Field(min_length=1)]
    deal: str
    reward: Literal["win", "score"]
    position: str


@collecting()
def regret(
    file: str | os.PathLike[str],
    bots: Bots,
    *,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
) -> RegretResult:
    """What each bot's moves lose against the best ones, in the same positions.

    A bot with `policy` is scored by all its chances, and any other by the move that it chooses.

    Args:
        file: An export of the kind "rewards", usually its held-out part.
        bots: A list of names or objects, or a mapping from names to them. The first is the baseline.
        seed: Fixes the bots' randomness.
        device: Where networks and `hf:` models run: "auto", "cpu" or "cuda".
        progress: Called with the positions done and the total.
    """
    seed, total = whole_number("seed", seed, 0), sum(1 for _ in _read(Path(file)))  # a fault costs no call
    if not total or not bots:
        raise InputError("name one or more bots" if total else f"{file}: the file holds no rows")
    first, view = next(_read(Path(file)))
    entered = entrants(bots, view.game.id, device)
    named, players = [(each.name, each.bot) for each in entered], [apart(each.bot) for each in entered]
    sums: dict[str, Array] = defaultdict(lambda: np.zeros(len(players) + 1))  # by deal, and then its count
    done, span = 0, 0.0
    with keeping_replies(["regret", str(file), seed, [stated_fingerprint(bot) for bot in players]], None):
        for _, alike in groupby(_read(Path(file)), lambda each: rules_of(each[1].game)):
            for batch in batched(alike, ROWS_AT_ONCE):
                views, keys = Views.of(each for _, each in batch), derive(seed, done + np.arange(len(batch)))
                losses = np.zeros(views.action_mask.shape)
                losses[views.action_mask != 0] = [
                    max(each.values) - v for each, _ in batch for v in each.values
                ]
                lost = [(_chances(bot, views, keys) * losses).sum(1) for bot in players]
                for (each, _), own in zip(batch, np.transpose(lost), strict=True):
                    sums[each.deal] += [*own, 1]
                done, span = done + len(batch), max(span, losses.max())
                if progress:
                    progress(done, total)
    totals, sizes = np.hsplit(np.array(list(sums.values())), [-1])
    span /= sizes.mean()  # how far the worst move in the file would move a deal's mean

    def by_bot(tally: Tally, least: float) -> dict[str, Estimate]:
        ends = tally.mean_interval(bounds=(least, np.inf), span=span)
        return {name: estimate(tally.mean[at], ends[at], total) for at, (name, _) in enumerate(named)}

    changes = by_bot(Tally.of(totals - totals[:, :1], sizes), -np.inf)
    del changes[entered[0].name]
    counts = take_counts(named)
    warnings = (*noted(), *count_warnings(named, counts))
    regrets = by_bot(Tally.of(totals, sizes), 0.0)
    return RegretResult(first.reward, len(sums), regrets, changes, counts, warnings, view.game.notice)


def _chances(bot: Bot, views: Views, keys: Array) -> Array:
    if type(bot) is RandomBot:
        return np.asarray(views.action_mask / views.action_mask.sum(1, keepdims=True))
    if abilities(bot).policy:
        return checked_policy(bot, views)
    chosen = checked_actions(views, bot.choose_batch(views, keys))
    legal = [view.action(action) for view, action in zip(views, chosen.tolist(), strict=True)]
    return np.eye(views.game.actions)[legal]


def _read(path: Path) -> Iterator[tuple[_Row, View]]:
    """Each row with its view. All must be of one game and one reward."""
    kinds = set()
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if not line.strip():
                    continue
                try:
                    data = json.loads(line)
                    if isinstance(data, dict) and "values" not in data:
                        raise InputError('it has no values: export with the kind "rewards"')
                    view = view_of((each := validate(_Row, data)).position)
                    if len(each.values) != len(view.legal_actions):
                        raise InputError("it needs one value for each legal move")
                    kinds.add((view.game.id, each.reward))
                    if len(kinds) > 1:
                        raise InputError("it is of another game or reward than the rows before it")
                except (InputError, json.JSONDecodeError) as error:
                    raise InputError(f"{path}, line {number}: {error}") from None
                yield each, view
    except (OSError, UnicodeDecodeError, RecursionError) as error:
        raise file_error(path, error) from None
