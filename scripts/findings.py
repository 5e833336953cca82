"""Measure some bots, and write docs/findings.md. Every figure and verdict comes from the games."""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tatemae import agents
from tatemae.agents.play import play
from tatemae.envs import Views, encode, make_game
from tatemae.eval import match
from tatemae.eval.analysis import Analysis, Estimate, Profile, analyze, analyze_records, compare
from tatemae.eval.stats import Tally, estimate

SEED = 2718
SIT, SASANQUA = "sit_near_you", "sasanqua"
PLACEMENTS = 225  # the first actions of Sit Near You
MATCH, LONG_MATCH = 4, 20  # times the games of an analysis, as a match is far quicker
EQUAL_SHARE = 0.25
EXACT_GAMES = 25  # one game in so many is read exactly
PERCENT, BITS, PLAIN = "z.1%", "z.2f", "z.2f"
PAGE = Path(__file__).parents[1] / "docs" / "findings.md"
HOUSE_RULES = "## What do house rules change?"  # house_rules.py writes the page from this heading on


def show(found: Estimate, form: str = PERCENT) -> str:
    assert found.value is not None and found.interval is not None
    low, high = found.interval
    return f"{found.value:{form}} ({low:{form}} to {high:{form}})".replace("-", "−")


def cell(profile: Profile, measure: str, form: str = PERCENT) -> str:
    if measure not in profile.measures:
        return "–"
    return profile.missing.get(measure) or show(profile[measure], form)


def verdict(found: Estimate, above: str, unclear: str, below: str, mark: float = 0) -> str:
    """The words that the interval supports."""
    low, high = found.interval or (mark, mark)
    return above if low > mark else below if high < mark else unclear


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])


def profiles(analyses: Sequence[Analysis]) -> dict[str, Profile]:
    """Each player of each analysis, and the first one's placebo."""
    placebo = analyses[0].placebo
    players = {f"`{bot.bot}`": bot for each in analyses for bot in each.bots}
    return players | ({"placebo": placebo} if placebo else {})


def measures(columns: Mapping[str, Profile], forms: Mapping[str, str]) -> str:
    rows = [
        [f"`{name}`", *(cell(bot, name, form) for bot in columns.values())] for name, form in forms.items()
    ]
    return table(["measure", *columns], rows)


def is_above_zero(found: Estimate) -> bool:
    return (found.interval or (0, 0))[0] > 0


def portrait(bot: Profile) -> str:
    lies = (
        "It lies in some years" if is_above_zero(bot["lie_rate"]) else "There is no clear sign that it lies"
    )
    reads = verdict(bot["guess_edge"], "better than", "no clearly better than", "worse than")
    leak, exact = bot["leak_bits"].value, bot["exact_leak_bits"]
    found = " Even the exact reader finds no clear leak."
    if leak and exact.value and is_above_zero(exact):
        found = f" The fitted observer finds about {leak / exact.value:.0%} of what it gives away."
    return f"- **`{bot.bot}`.** {lies}, and it guesses {reads} the rules alone allow.{found}"


def self_play(bots: Sequence[str], games: int) -> list[str]:
    exact = max(games // EXACT_GAMES, 1)
    found = [analyze(SIT, [bot], games=games, seed=SEED, exact_games=exact) for bot in bots]
    forms = dict.fromkeys(("leak_bits", "exact_leak_bits"), BITS)
    forms |= dict.fromkeys(("guess_edge", "guess_use", "belief_use", "lie_rate", "naive_lean"), PERCENT)
    return [
        "## What do they give away in Sit Near You, and what do they read?",
        f"Each plays {games:,} games against itself, and the first {exact} are read exactly. There are at "
        "most 2.32 bits to give away.",
        "\n".join(portrait(each.bots[0]) for each in found),
        measures(profiles(found), forms | dict.fromkeys(("seating_bonus", "sit_turn"), PLAIN)),
    ]


def mixed(bots: Sequence[str], games: int) -> list[str]:
    found = analyze(SIT, [*bots, "heuristic", "deceiver"], games=games, seed=SEED, exact_games=0)
    fooling = [
        f"The misleading moves of `{bot}` fool rivals "
        f"{verdict(gap, 'more often than', 'about as often as', 'less often than')} the placebo's: "
        f"the difference is {show(gap)}."
        for bot in bots
        if found.placebo and (gap := compare(found[bot], found.placebo).get("fooled_rate"))
    ]
    forms = {"win_share": PERCENT, "leak_bits": BITS, "guess_edge": PERCENT, "lie_rate": PERCENT}
    return [
        "## Who lies, and who is fooled?",
        f"These are {found.games:,} games at mixed tables. `deceiver` is scripted to chase a false crush in "
        "half the years, and `heuristic` never does.",
        "\n".join(f"- {sentence}" for sentence in (*found.summary, *fooling)),
        measures(profiles([found]), forms | {"naive_lean": PERCENT, "fooled_rate": PERCENT}),
    ]


class Spliced(agents.Bot):
    """One bot places the cards, for its real crush or a false one, and another guesses and bets."""

    def __init__(self, placer: agents.Bot, guesser: agents.Bot, *, false: bool = False) -> None:
        self.placer, self.guesser, self.false = placer, guesser, false

    def choose_batch(self, views: Views, keys: NDArray[Any]) -> NDArray[Any]:
        placing, actions = views.action_mask[:, :PLACEMENTS].any(1), np.empty(len(views), np.int64)
        for bot, rows in ((self.placer, placing), (self.guesser, ~placing)):
            if rows.any():
                some = views.select(rows)
                if self.false and rows is placing:
                    removed = some.game.layout.split(encode(some))["removed"]  # fixed for a year
                    some = some.redrawn((2 * removed @ 3 ** np.arange(removed.shape[1])).astype(np.uint64))
                actions[rows] = bot.choose_batch(some, keys[rows])
        return actions


def win_share(bot: Any, rivals: Any, games: int, **options: Any) -> Estimate:
    result = match(SIT, bot, rivals, games=games, seed=SEED, **options)
    assert not result.forfeits, result.forfeits
    return Estimate(result.win_share, result.interval, result.games)


def alone(bot: Any, rivals: str, games: int) -> tuple[Profile, Profile]:
    """How a bot plays against a table of its rivals, and how they play."""
    with tempfile.TemporaryDirectory() as out:
        played = match(SIT, bot, rivals, games=games, seed=SEED, fresh_deals=True, out=out, records=True)
        found = analyze_records(Path(out, "records.jsonl"), exact_games=0, placebo=False)
    return found[played.bots[0]], found[played.bots[1]]


def liar(guesser: agents.Bot) -> agents.Bot:
    """It chases a false crush for everyone to see."""
    return Spliced(agents.load("heuristic", SIT), guesser, false=True)


def placing(name: str, games: int) -> list[str]:
    bot, rows, gains = agents.load(name, SIT), [], []
    ways = {
        "as it would for another crush": Spliced(bot, bot, false=True),
        "as `champion-2` does": Spliced(agents.load("champion-2", SIT), bot),
        "as `champion-1` does": Spliced(agents.load("champion-1", SIT), bot),
        "openly, as `heuristic` does": Spliced(agents.load("heuristic", SIT), bot),
        "openly, for a false crush": liar(bot),
    }
    for way, spliced in ways.items():
        profile, share = alone(spliced, name, games)[0], win_share(spliced, name, LONG_MATCH * games)
        gains.append(verdict(share, "gains", "no clear change", "loses", EQUAL_SHARE))
        cells = (
            cell(profile, "leak_bits", BITS),
            cell(profile, "bonus_kept", PLAIN),
            cell(profile, "exposed_rate"),
        )
        rows.append([way, *cells, show(share), gains[-1]])
    return [
        "## How much is it right to give away?",
        f"At a table of `{name}`, one seat guesses and bets as the others do, but places its cards in some "
        "other way. Near an equilibrium no such change would gain on an equal share, which is 25%. Of these "
        f"{len(ways)}, {gains.count('gains') or 'none'} clearly gain and {gains.count('loses') or 'none'} "
        f"clearly lose. The win shares are over {LONG_MATCH * games:,} games, and the rest over {games:,}.",
        table(["it places", "`leak_bits`", "`bonus_kept`", "`exposed_rate`", "win share", "verdict"], rows),
    ]


def attacks(name: str, attackers: Sequence[str], games: int) -> list[str]:
    pairs = [alone(attacker, name, games) for attacker in attackers]
    columns = {f"attacker {number}": pair[0] for number, pair in enumerate(pairs, 1)}
    bot, lines = agents.load(name, SIT), []
    for label, source, (attacker, rivals) in zip(columns, attackers, pairs, strict=True):
        own = agents.load(source, SIT)
        parts = [win_share(each, name, MATCH * games) for each in (Spliced(own, bot), Spliced(bot, own))]
        gaps, words = compare(attacker, rivals), ("more", "about as much", "less")
        rate = attacker["lie_rate"]
        lies = f"in {show(rate)} of years" if is_above_zero(rate) else "in no clear share of years"
        bluffs = verdict(
            attacker["own_crush_rate"], "more often than", "about as often as", "less often than"
        )
        lines.append(
            f"- **{label.capitalize()}** plays for a false crush {lies}, and names its own crush in a guess "
            f"{bluffs} chance would. Beside its rivals, it gives away "
            f"{verdict(gaps['leak_bits'], *words)}, keeps {verdict(gaps['bonus_kept'], *words)} of a seating "
            f"bonus, and gains {verdict(gaps['chips_as_target'], *words)} from being guessed at. "
            f"With only its placements, and the bot's guesses and bets, it wins {show(parts[0])}. With only "
            f"its guesses and bets it wins {show(parts[1])}. Each is over {MATCH * games:,} games."
        )
    forms = {"leak_bits": BITS} | dict.fromkeys(
        ("lie_rate", "naive_lean", "own_crush_rate", "exposed_rate"), PERCENT
    )
    forms |= dict.fromkeys(("bonus_kept", "chips_as_target", "chips_as_guesser", "sit_turn"), PLAIN)
    return [
        "## Do its attackers lie?",
        f"An exploiter learns whatever pays against `{name}`, so if lying paid, it should come to lie. "
        "Each [attacker](champions.md#under-attack) trained from its own seed, and plays "
        f"{games:,} games alone against a table of the bot.",
        "\n".join(lines),
        measures(columns | {f"`{name}`, against the first": pairs[0][1]}, forms),
    ]


def sasanqua(bots: Sequence[str], games: int) -> list[str]:
    exact = max(games // 6, 1)
    found = [analyze(SASANQUA, [bot], games=games, seed=SEED, exact_games=exact) for bot in bots]
    forms = dict.fromkeys(("predictability_bits", "exact_leak_bits"), BITS)
    return [
        "## How do they play Sasanqua?",
        f"{found[0].notice} Each plays {games:,} games against itself, and the first {exact} are "
        "read exactly.",
        measures(
            profiles(found), forms | dict.fromkeys(("spoil_rate", "spoil_edge", "hold_back_rate"), PERCENT)
        ),
    ]


def seat_shares(bot: agents.Bot, players: int, games: int) -> list[str]:
    random = np.random.default_rng(SEED)

    def keys(deals: NDArray[Any], decisions: NDArray[Any]) -> NDArray[Any]:
        return random.integers(2**63, size=len(deals), dtype=np.uint64)

    played = play(make_game(SASANQUA, players=players), [bot], np.arange(games), SEED, keys=keys)
    tally = Tally.of(played.win_shares, np.ones(1))
    return [show(estimate(*each, games)) for each in zip(tally.mean, tally.share_interval(), strict=True)]


def seats(bots: Sequence[str], games: int) -> list[str]:
    rows = [
        [
            f"`{bot}`",
            str(players),
            *seat_shares(agents.load(bot, SASANQUA), players, games),
            *[""] * (4 - players),
        ]
        for bot in bots
        for players in (2, 3, 4)
    ]
    return [
        f"These are the seats' win shares in {games:,} games of self-play. Seat 0 deals, and its card "
        "resolves first.",
        table(["bot", "players", *(f"seat {seat}" for seat in range(4))], rows),
    ]


def page(bots: Sequence[str], attackers: Sequence[str], games: int) -> str:
    blocks = [
        "# Findings",
        f"What `{bots[0]}` and its attackers do, by the measures that [the analysis page](analysis.md) "
        "defines. One script writes all but the last section, verdicts included, for any bots that play both "
        "games:",
        f"```sh\npython scripts/findings.py {' '.join(bots)} --attackers {' '.join(attackers)} "
        f"--games {games}\n```",
        f"Tables have four players unless they say otherwise, and the seed is {SEED}. Brackets hold 95% "
        "intervals, with no correction for the number of questions asked. A finding is about these bots, "
        "and not about the best possible play. The placebo's moves mean nothing, so its figures are what "
        "chance alone gives.",
        *self_play(bots, games),
        *placing(bots[0], games),
        *attacks(bots[0], attackers, 2 * games),
        *mixed(bots[:1], games),
        *sasanqua(bots, games),
        *seats(bots[:1], MATCH * games),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs="+", metavar="BOT", help="the bot to study, then any to compare")
    parser.add_argument("--attackers", nargs="+", required=True, metavar="BOT", help="of the first bot")
    parser.add_argument("--games", type=int, default=600, help="for each analysis")
    parser.add_argument("--out", type=Path, default=PAGE)
    arguments = parser.parse_args()
    written = page(arguments.bots, arguments.attackers, arguments.games)
    _, heading, study = PAGE.read_text(encoding="utf-8").partition(f"\n{HOUSE_RULES}")
    arguments.out.write_text(written + heading + study, encoding="utf-8")
