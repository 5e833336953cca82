"""Measure what `champion+reader` learns over a series, for the table in docs/champions.md."""

import argparse

import numpy as np

from tatemae.agents import load
from tatemae.agents.games.sit_near_you import tells
from tatemae.agents.rivals import Turncoat, WithHabit
from tatemae.envs.engine.registry import make_game
from tatemae.eval import ShareEstimate
from tatemae.eval.benchmarks.tables import cell
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.entrants import entrants
from tatemae.eval.stats import DIFFERENCES, mean_of_strata

GAMES, LATE, DROPPED_AFTER = 30, slice(20, 30), 10
GAME = "sit_near_you"


def fields() -> dict[str, object]:
    champion = load("champion", GAME)
    habits = [tells.column_code, tells.next_club, tells.seat_code, tells.crush_on_rim, tells.eager]
    planted = {habit.__name__: WithHabit(habit, champion) for habit in habits}
    return planted | {
        "plain": champion,
        "dropped": Turncoat(planted["column_code"], champion, DROPPED_AFTER),
        "reversed": Turncoat(
            planted["column_code"], WithHabit(tells.false_column_code, champion), DROPPED_AFTER
        ),
    }


def shares(bot: str, field: object, series: int, seed: int) -> np.ndarray:
    """`[series, games]`: the bot's win shares."""
    table = make_game(GAME, players=4)
    contest = Contest.of(
        "match", table, entrants([bot, field], GAME), games=series * GAMES, seed=seed, series=GAMES
    )
    outcomes = map(contest.play, contest.schedule.chunks)
    return np.concatenate([each.shares[each.tables.seating == 0] for each in outcomes]).reshape(-1, GAMES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fields", nargs="*", help="by default, all")
    parser.add_argument("--series", type=int, default=16)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    print("rivals | games | champion | what champion+reader wins more, on the same deals")
    for name, field in fields().items():
        if given.fields and name not in given.fields:
            continue
        plain, reading = (
            shares(bot, field, given.series, given.seed) for bot in ("champion", "champion+reader")
        )
        for games in (LATE, slice(0, GAMES), *[slice(DROPPED_AFTER, GAMES)] * isinstance(field, Turncoat)):
            parts = plain[:, games], (reading - plain)[:, games]
            span = 1 / parts[0].shape[1]
            figures = [
                ShareEstimate(*mean_of_strata([part.mean(1)], DIFFERENCES, span), part.size) for part in parts
            ]
            cells = cell(figures[0]), cell(figures[1], "+")
            print(name, f"{games.start + 1} to {games.stop}", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
