"""Several bots' results side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import printable
from tatemae.eval.reports.blocks import Block, Markdown, Table, closing_blocks, code
from tatemae.eval.reports.text import MISSING
from tatemae.eval.runner.entrants import MAX_NAME

if TYPE_CHECKING:
    from tatemae.eval.benchmarks.results import BenchmarkResult, Scorecard, Scored, ShareEstimate
    from tatemae.eval.matches.result import MatchResult

HEADINGS = ("mean", "lead over the next", "strangers", "worst rival", "best quick attack", "gain in a series")


class Standing(NamedTuple):
    """A scorecard among the others of its game and table size."""

    card: Scorecard
    name: str
    remarks: str  # what must be said after the name
    place: int  # from 1, by the mean
    below: Scorecard | None


def standings(cards: Iterable[Scorecard], own: Collection[Scorecard] = ()) -> list[list[Standing]]:
    """For each game and table size, `own` scorecards and then the rest, each best first.

    Of those that share a name, all but the earliest are numbered.
    """
    groups: dict[tuple[str, int], list[tuple[Scorecard, str]]] = {}
    seen: Counter[tuple[str, int, str]] = Counter()
    for card in cards:
        seen[key := (card.game, card.players, card.bot)] += 1
        number = f" #{seen[key]}" if seen[key] > 1 else ""
        groups.setdefault(key[:2], []).append((card, number + _remarks(card)))
    found = []
    for group in groups.values():
        group.sort(key=lambda each: -each[0].mean.value)
        below = [*(card for card, _ in group[1:]), None]
        ranked = [
            Standing(card, printable(card.bot, MAX_NAME), remarks, index + 1, below[index])
            for index, (card, remarks) in enumerate(group)
        ]
        found.append(sorted(ranked, key=lambda each: each.card not in own))
    return found


def _remarks(card: Scorecard) -> str:
    standard = "" if card.standard else " (NOT STANDARD)"
    return standard + (f" ({card.forfeits:,} forfeits)" if card.forfeits else "")


def title(card: Scorecard) -> str:
    return f"{game_class(card.game).title}, {card.players} players, benchmark v2"


def result_blocks(
    results: Sequence[Any], cards: Sequence[Scorecard] = (), markdown: bool = False
) -> list[Block]:
    """Results of one version. `cards` are all the scorecards to show, at the tables that the results have."""
    blocks: list[Block] = []
    own = [card for result in results for card in getattr(result, "scorecards", ())]
    for group in standings(cards or own, own):
        if not own or group[0].card in own:
            blocks += _scorecard_blocks(group, own, markdown)
    hashes = {game: each for result in results for game, each in getattr(result, "champions", {}).items()}
    blocks += [_match_table(results, game, champion, markdown) for game, champion in hashes.items()]
    for result in results:
        blocks += [each._listing() for each in result.forfeits]
        blocks += closing_blocks(result.counts, result.warnings)
    return blocks


def skipped_blocks(results: Sequence[Scored]) -> list[Block]:
    return [
        f"{each.bot} is not scored at {at}: {why}" for each in results for at, why in each.skipped.items()
    ]


def _scorecard_blocks(group: Sequence[Standing], own: Collection[Scorecard], markdown: bool) -> list[Block]:
    first, games = group[0].card, sorted({each.card.mean.games for each in group})
    caption = (
        f"{title(first)}: one seat's win share in %, with its 95% interval, "
        f"against {len(first.rivals)} rivals in {' or '.join(f'{count:,}' for count in games)} games. "
        f"An equal share is {100 / first.players:.1f}. {game_class(first.game).notice}"
    ).strip()
    names = [
        Markdown(code(each.name) + each.remarks) if markdown else each.name + each.remarks for each in group
    ]
    blocks: list[Block] = [
        f"{each.name}{each.remarks} is in place {each.place} of {len(group)}, by its mean."
        for each in group
        if each.card in own and len(group) > 1
    ]
    summaries = [_summary(each.card, each.below) for each in group]
    for part in [slice(None)] if markdown else [slice(3), slice(3, None)]:  # a terminal is too narrow for all
        rows = [[name, *cells[part]] for name, cells in zip(names, summaries, strict=True)]
        blocks.append(Table(["bot", *HEADINGS[part]], rows, "" if part.start else caption, separable=True))
    named = [(name, each.card) for name, each in zip(names, group, strict=True)]
    if markdown:
        blocks.append(_by_rival(named))
    else:  # two at a time, and beside the user's bots only the best of the rest
        named = named[: sum(each.card in own for each in group) + 1] if own else named
        blocks += [_by_rival(named[start : start + 2]) for start in range(0, len(named), 2)]
    warned = [
        f"{each.name}{each.remarks}: {warning}"
        for each in group
        for warning in each.card.warnings
        if each.card not in own
    ]
    return [*blocks, *closing_blocks({}, warned)]


def _by_rival(named: Sequence[tuple[str, Scorecard]]) -> Table:
    shares = [[rival.win_share for rival in card.rivals] for _, card in named]
    widest = max(abs(end - share.value) for column in shares for share in column for end in share.interval)
    caption = (
        f"By rival, with 95% intervals within ±{100 * widest:.0f}. A shipped bot has trained against the "
        '"trained" ones, the "kin" share their weights or design, and a "stranger" does not.'
    )
    rows = [
        [f"{rival.rival} ({rival.method}, {rival.kinship})", *(f"{100 * share.value:.1f}" for share in row)]
        for rival, *row in zip(named[0][1].rivals, *shares, strict=True)
    ]
    return Table(["against", *(name for name, _ in named)], rows, caption, separable=True)


def _summary(card: Scorecard, below: Scorecard | None) -> list[str]:
    """A cell under each of HEADINGS."""
    return [
        cell(card.mean),
        cell(card.lead_over(below) if below else None, "+"),
        cell(card.strangers),
        f"{cell(card.worst.win_share)} {card.worst.rival}",
        f"{cell(card.attacks[0].win_share)} {card.attacks[0].attack}",
        cell(card.gain, "+"),
    ]


def cell(estimate: ShareEstimate | None, sign: str = "") -> str:
    return MISSING if estimate is None else _points(estimate.value, estimate.interval, sign)


def _points(share: float, interval: tuple[float, float], sign: str = "") -> str:
    value, low, high = (f"{100 * each:{sign}z.1f}" for each in (share, *interval))
    return f"{value} ({low}{' to ' if sign else '–'}{high})".replace("-", "−")


def _match_table(results: Sequence[BenchmarkResult], game: str, champion: str, markdown: bool) -> Table:
    rows: dict[tuple[int, str], dict[int, MatchResult]] = {}  # by result and rival, and then by table size
    for number, result in enumerate(results):
        for match in (each.result for each in result.matches if each.result.game == game):
            rows.setdefault((number, match.bots[1].removesuffix(" (rival)")), {})[match.players] = match
    sizes = sorted({players for row in rows.values() for players in row})
    lines = [["an equal share", *(f"{100 / players:.1f}" for players in sizes)]]
    for (number, rival), row in rows.items():
        names = results[number].bot, rival
        label = Markdown(" against ".join(map(code, names))) if markdown else " against ".join(names)
        lines.append([label, *(_match_cell(row[size]) if size in row else MISSING for size in sizes)])
    games, kind = min(match.games for row in rows.values() for match in row.values()), game_class(game)
    caption = (
        f"{kind.title}, benchmark v{results[0].version}{'' if results[0].standard else ' (NOT STANDARD)'}, "
        f"champion {champion}: win share in %, with its 95% interval, over {games:,} games a cell. "
        f"{kind.notice}"
    )
    headings = ["one seat, against a table", *(f"{size} players" for size in sizes)]
    return Table(headings, lines, caption.strip(), separable=True)


def _match_cell(match: MatchResult) -> str:
    forfeits = "".join(f" ({each.games:,} forfeits)" for each in match.forfeits)
    return _points(match.win_share, match.interval) + forfeits
