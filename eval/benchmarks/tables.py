"""Scorecards side by side, as rows of text."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import printable
from tatemae.eval.benchmarks.scores import Scorecard, ShareEstimate
from tatemae.eval.reports.text import MISSING
from tatemae.eval.runner.entrants import MAX_NAME

HEADINGS = ("mean", "lead over the next", "strangers", "worst rival", "strongest attack", "gain in a series")


def by_table(cards: Iterable[Scorecard]) -> list[list[Scorecard]]:
    """The scorecards of each game and table size, best first."""
    groups: dict[tuple[str, int], list[Scorecard]] = {}
    for card in cards:
        groups.setdefault((card.game, card.players), []).append(card)
    return [sorted(group, key=lambda card: -card.mean.value) for group in groups.values()]


def title(card: Scorecard) -> str:
    return f"{game_class(card.game).title}, {card.players} players, benchmark v2"


def caption(group: Sequence[Scorecard]) -> str:
    card, games = group[0], sorted({card.mean.games for card in group})
    return (
        f"{title(card)}: one seat's win share in %, with its 95% interval, against {len(card.rivals)} rivals "
        f"in {' or '.join(f'{count:,}' for count in games)} games. "
        f"An equal share is {100 / card.players:.1f}. {game_class(card.game).notice}"
    ).strip()


def margin(group: Sequence[Scorecard]) -> str:
    """The caption of the table of rivals."""
    shares = (rival.win_share for card in group for rival in card.rivals)
    widest = max(abs(end - share.value) for share in shares for end in share.interval)
    return (
        f"By rival, with 95% intervals within ±{100 * widest:.0f}. A shipped bot has trained against the "
        '"trained" ones, the "kin" share their weights or design, and a "stranger" does not.'
    )


def remarks(card: Scorecard) -> str:
    """What must be said after the bot's name."""
    return " (NOT STANDARD)" * (not card.standard) + f" ({card.forfeits:,} forfeits)" * bool(card.forfeits)


def name(card: Scorecard) -> str:
    return printable(card.bot, MAX_NAME)


def summary(group: Sequence[Scorecard]) -> list[list[str]]:
    """For each scorecard, a cell under each of HEADINGS."""
    return [
        [
            cell(card.mean),
            cell(card.lead_over(below) if below else None, "+"),
            cell(card.strangers),
            f"{cell(card.worst.win_share)} {card.worst.rival}",
            f"{cell(card.attacks[0].win_share)} {printable(card.attacks[0].attack)}",
            cell(card.gain, "+"),
        ]
        for card, below in zip_longest(group, group[1:])
    ]


def cell(estimate: ShareEstimate | None, sign: str = "") -> str:
    if estimate is None:
        return MISSING
    value, low, high = (f"{100 * each:{sign}z.1f}" for each in (estimate.value, *estimate.interval))
    return f"{value} ({low}{' to ' if sign else '–'}{high})".replace("-", "−")
