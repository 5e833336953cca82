"""Measure the shipped bots, and write docs/findings.md. Every figure and verdict comes from the games."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from tatemae import agents
from tatemae.envs import Views
from tatemae.envs._core.dice import derive
from tatemae.envs._core.files import write_atomically
from tatemae.envs._core.state import Array
from tatemae.envs._games import make_game
from tatemae.envs._games.sit_near_you.state import CLUBS, PLACE
from tatemae.eval._entrants import Entrant, entrants
from tatemae.eval._intervals import Tally, as_interval
from tatemae.eval._play import play_chunk
from tatemae.eval._schedule import Schedule
from tatemae.eval.analysis import Estimate, Profile, analyze
from tatemae.eval.analysis._games.sit_near_you.lab import seating_samples
from tatemae.eval.analysis._games.sit_near_you.turns import Turns
from tatemae.eval.analysis._measures import estimate_text
from tatemae.eval.analysis._sources import Playing

SEED = 2718
PLAYERS = 4
SIT, SASANQUA = "sit_near_you", "sasanqua"
SEAT_GAMES = 5  # Sasanqua's seats are close, and its games are quick, so they get this many times the games
YEARLY = ("seating_bonus", "exposed_rate", "bonus_kept", "chips_as_target")

Figures = dict[str, Estimate]


def show(found: Estimate, unit: str = "share") -> str:
    value, interval = estimate_text(found, unit)
    return f"{value} ({interval})" if interval else value


def verdict(found: Estimate, above: str, unclear: str, below: str, mark: float = 0) -> str:
    """The words that the interval supports."""
    low, high = found.interval or (mark, mark)
    return above if low > mark else below if high < mark else unclear


def table(heading: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])


def compared(profiles: dict[str, Profile], **units: str) -> str:
    rows = [
        [f"`{name}`", *(show(each[name], unit) for each in profiles.values())] for name, unit in units.items()
    ]
    return table(["measure", *profiles], rows)


def lean(profile: Profile) -> str:
    """Which way a player's moves point."""
    net = verdict(
        profile["bluff_rate"],
        "yes, on balance. Their moves mislead the naive observer more often than",
        "not measurably, on balance. Their moves mislead the naive observer about as often as",
        "on balance, no. Their moves mislead the naive observer less often than",
    )
    decoys = verdict(
        profile["decoy_rate"], "lean away from the crush", "show no clear lean", "lean toward the crush"
    )
    naming = verdict(profile["own_crush_rate"], "more often than", "about as often as", "less often than")
    pays = verdict(
        profile["bluff_chips"], "more chips than", "no clearly different gain from", "fewer chips than"
    )
    leak = verdict(
        profile["leak_bits"],
        f"gains {show(profile['leak_bits'], 'bits')} bits about the crush",
        *["finds no clear tell"] * 2,
    )
    return (
        f"{net} chance would have it: `bluff_rate` is {show(profile['bluff_rate'])}. Their placements "
        f"{decoys}, and they name their own crush {naming} by chance. An observer fitted to them {leak}. "
        f"A misleading move is followed by {pays} an honest one, which is an association only."
    )


def bluffing(own: Profile, columns: dict[str, Profile]) -> list[str]:
    return [
        "## Do champions bluff?",
        f"- **In self-play:** {lean(own)}\n"
        f"- **At tables shared with `heuristic`:** {lean(columns['`champion`, mixed tables'])}",
        compared(
            columns,
            bluff_rate="share",
            decoy_rate="share",
            own_crush_rate="share",
            fooled_rate="share",
            fooled_by_chance="share",
            bluff_chips="chips",
            leak_bits="bits",
            guess_accuracy="share",
            rules_accuracy="share",
            bet_edge="share",
        ),
    ]


class Spliced(agents.Bot):
    """One bot places the cards, with its real crush or a made-up one, and another guesses and bets."""

    def __init__(self, placer: agents.Bot, guesser: agents.Bot, *, made_up: bool = False) -> None:
        self.placer, self.guesser, self.made_up = placer, guesser, made_up

    def choose_batch(self, views: Views, keys: Array) -> Array:
        placing, actions = views._data["phase"] == PLACE, np.empty(len(views), np.int64)
        for bot, rows in ((self.placer, placing), (self.guesser, ~placing)):
            if rows.any():
                some = views.select(rows)
                if self.made_up and rows is placing:
                    own = np.arange(len(some))
                    removed = some._data["removed"][own, some._data["year"]] @ 4 ** np.arange(CLUBS)
                    some._data["crush"][own, some.seat] = derive(SEED, removed) % CLUBS  # fixed for a year
                actions[rows] = bot.choose_batch(some, keys[rows])
        return actions


def play_out(bot: agents.Bot, field: agents.Bot, games: int) -> dict[str, Array]:
    """Each game's figures for one seat against a table. The deals are the same in every call."""
    schedule = Schedule.of("match", 2, PLAYERS, games)
    players = entrants({"bot": bot, "field": field}, SIT)
    source = Playing(make_game(SIT, players=PLAYERS), players, schedule, SEED, None)
    parts: dict[str, list[Array]] = {name: [] for name in (*YEARLY, "win_share")}
    for chunk in schedule.chunks:
        (decisions,), forfeits = source.fetch(chunk)
        assert not forfeits, forfeits
        seat, winners = (decisions.names == "bot").argmax(1), decisions.finals["winners"]
        parts["win_share"].append((winners >> seat & 1) / np.bitwise_count(winners))
        samples = seating_samples(Turns(decisions))
        for name in YEARLY:
            at, values = samples[name].decision, samples[name].value
            own = decisions.seat[at] == seat[decisions.slot[at]]
            parts[name].append(values[own].reshape(len(seat), -1).mean(1))
    return {name: np.concatenate(each) for name, each in parts.items()}


def mean_of(values: Array, unit: str = "difference") -> Estimate:
    tally = Tally.of(values, np.ones(1))
    ends = tally.share_interval() if unit == "share" else tally.mean_interval()
    return Estimate(float(tally.mean), as_interval(ends), len(values))


def concealment(games: int) -> list[str]:
    champion, heuristic = (agents.load(name, SIT) for name in ("champion", "heuristic"))
    styles = {
        "open": Spliced(heuristic, champion),
        "champion": Spliced(champion, champion),
        "blind": Spliced(champion, champion, made_up=True),
    }
    units = dict(zip((*YEARLY, "win_share"), ("chips", "share", "chips", "chips", "share"), strict=True))
    found, rows = [], []
    for rivals, field in (("champion", styles["champion"]), ("heuristic", heuristic)):
        played = {style: play_out(bot, field, games) for style, bot in styles.items()}
        for style, figures in played.items():
            rows.append(
                [
                    f"`{rivals}`",
                    style,
                    *(show(mean_of(figures[name], unit), unit) for name, unit in units.items()),
                ]
            )
        for more, less in (("champion", "open"), ("blind", "champion")):
            gap = {name: mean_of(played[more][name] - played[less][name]) for name in units}
            found.append(f"- **Against `{rivals}`, from {less} to {more} placing.** {changes(gap)}")
    return [
        "## What does concealment cost, and what does it save?",
        "These are counterfactual play-outs. One seat guesses and bets as `champion` does, and places its "
        "cards in one of three ways: *open*, as `heuristic` does, straight for the bonus; "
        "as *champion* does; or *blind*, as the champion would for a made-up crush, so that its placements "
        "give nothing away. "
        f"Each way plays the same {len(played['open']['win_share']):,} deals against each table, and changes "
        "are paired by deal. Chips are for one year.",
        "\n".join(found),
        table(["rivals", "placing", *(f"`{name}`" for name in units)], rows),
    ]


def changes(gap: Figures) -> str:
    def change(measure: str, unit: str) -> str:
        found = gap[measure]
        assert found.value is not None and found.interval is not None
        way = verdict(found, "rises by", "does not clearly change, at", "falls by")
        scale = (100 if unit == "share" else 1) * (-1 if way == "falls by" else 1)
        value, (low, high) = scale * found.value, sorted(scale * end for end in found.interval)
        form, name = ("z.1f", "percentage points") if unit == "share" else ("z.2f", "chips")
        return f"{way} {value:{form}} ({low:{form}} to {high:{form}}) {name}".replace("-", "−")

    pays = verdict(gap["win_share"], "The change pays", "Whether it pays is open", "The change does not pay")
    return (
        f"The seat's worth {change('seating_bonus', 'chips')}, "
        f"and exposure {change('exposed_rate', 'share')}. "
        f"The bonus that is kept {change('bonus_kept', 'chips')}, and income from rivals' guesses "
        f"{change('chips_as_target', 'chips')}. {pays}: the win share {change('win_share', 'share')}."
    )


def sitting(own: Profile, columns: dict[str, Profile]) -> list[str]:
    seated = own.courses["seated"]
    middle = (len(seated) + 1) / 2
    shares = np.diff([0, *(each.value or 0 for each in seated.values())])
    when = verdict(own["sit_turn"], "later than", "about as early as", "earlier than", middle)
    rows = [
        [f"seated after turn {turn}", *(show(each.courses["seated"][turn]) for each in columns.values())]
        for turn in seated
    ]
    return [
        "## When do they sit down?",
        f"In self-play, champions sit down on turn {show(own['sit_turn'], 'turns')} of {len(seated)} on "
        f"average, which is {when} a turn drawn at random, {middle:g}. "
        f"Their commonest choice is turn {shares.argmax() + 1}, in {shares.max():.0%} of years.",
        table(["", *columns], rows),
    ]


def seat_shares(players: int, games: int) -> list[Estimate]:
    game, bots = make_game(SASANQUA, players=players), [agents.load("champion", SASANQUA)]
    schedule = Schedule.of("mixed", 1, players, games)
    won = [play_chunk(game, bots, *schedule.chunk(chunk), SEED).win_shares for chunk in schedule.chunks]
    tally = Tally.of(np.concatenate(won), np.ones(1))
    ends = tally.share_interval()
    return [Estimate(float(tally.mean[seat]), as_interval(ends[seat]), games) for seat in range(players)]


def seats(games: int) -> list[str]:
    found, rows, game = [], [], make_game(SASANQUA)
    counts = game.player_counts
    for players in counts:
        shares = seat_shares(players, games)
        rows.append([str(players), *map(show, shares), *[""] * (counts[-1] - players)])
        leans = [
            f"seat {seat} wins {amount}"
            for seat, share in enumerate(shares)
            if (amount := verdict(share, "more", "", "less", 1 / players))
        ]
        spread = 100 * np.ptp([share.value or 0 for share in shares])
        answer = f"{', '.join(leans)} than" if leans else "no seat clearly differs from"
        found.append(
            f"- With {players} players, {answer} an equal share. "
            f"The best seat measured {spread:.1f} percentage points above the worst."
        )
    return [
        "## How much is a seat worth in Sasanqua?",
        f"{game.notice} These are win shares over {games:,} games at each table size, with `champion` in "
        "every seat. Seat 0 deals, and its card resolves first.",
        "\n".join(found),
        table(["players", *(f"seat {seat}" for seat in range(counts[-1]))], rows),
    ]


def spoiling(own: Profile, columns: dict[str, Profile]) -> list[str]:
    aim = verdict(own["spoil_edge"], "more often than", "about as often as", "less often than")
    after = {
        name: verdict(own[name], "a larger lead", "no clear change in the lead", "a smaller lead")
        for name in ("spoil_points", "hold_back_points")
    }
    return [
        "## How do champions play Sasanqua?",
        f"In self-play they spoil a rival's take {aim} a random card from the same hand would, and hold "
        f"a take back from a good card in {show(own['hold_back_rate'])} of their chances. Spoiling is "
        f"associated with {after['spoil_points']} at the end, "
        f"and holding back with {after['hold_back_points']}.",
        compared(
            columns,
            predictability_bits="bits",
            spoil_rate="share",
            spoil_edge="share",
            spoil_points="points",
            hold_back_rate="share",
            hold_back_points="points",
        ),
    ]


def profiles(game: str, games: int) -> tuple[Profile, dict[str, Profile]]:
    """The champion in self-play; and that beside the champion and `heuristic` at mixed tables."""
    options: dict[str, Any] = {"players": PLAYERS, "games": games, "seed": SEED}
    (own,) = analyze(game, ["champion"], **options).bots
    mixed = analyze(game, ["champion", "heuristic"], **options).bots
    return own, {"`champion`, self-play": own} | {f"`{each.bot}`, mixed tables": each for each in mixed}


def page(games: int) -> str:
    sit_near_you = profiles(SIT, games)
    weights = " and ".join(f"`{Entrant('champion', game).fingerprint()}`" for game in (SIT, SASANQUA))
    blocks = [
        "# Findings",
        "What the shipped bots do, by the measures that [the analysis page](analysis.md) defines. One script "
        "writes this page, verdicts included:",
        "```sh\npython scripts/findings.py\n```",
        f"Tables have {PLAYERS} players unless they say otherwise. Self-play, and the mixed tables of "
        f"`champion` and `heuristic`, are {games:,} games each, from seed {SEED}. Brackets hold 95% "
        "intervals, with no correction for the number of questions asked. Each game has one champion, so a "
        "finding is about that network and not about the best possible play. "
        f"The SHA-256 hashes of their weights start {weights}.",
        *bluffing(*sit_near_you),
        *concealment(games),
        *sitting(*sit_near_you),
        *seats(SEAT_GAMES * games),
        *spoiling(*profiles(SASANQUA, games)),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=800, help="for each analysis and each play-out")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "findings.md")
    arguments = parser.parse_args()
    write_atomically(arguments.out, page(arguments.games))
