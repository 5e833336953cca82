"""How often the intervals hold a known truth. Run this file to print the manual's table."""

import numpy as np

from tatemae.agents import load
from tatemae.envs._games import make_game
from tatemae.eval._contest import Contest, Outcome
from tatemae.eval._entrants import entrants
from tatemae.eval._intervals import ConfidenceSequence, Tally
from tatemae.eval._play import play_chunk
from tatemae.eval._ratings import POINTS, RESAMPLES, Wins
from tatemae.eval._schedule import CHUNK_GAMES, Schedule
from tatemae.eval._standings import Standings

SEATS = 4


def covered(ends, truth):
    return (ends[..., 0] <= truth) & (truth <= ends[..., 1])


def planted_deals(random, share, *shape):
    """A bot's wins on each deal. Half of the deals go the same way in every seat; some wins are shared."""
    luck = random.random((2, *shape, SEATS))
    won = np.where(random.random((*shape, 1)) < 0.5, luck[..., :1], luck) < share
    return np.where(random.random((*shape, 1)) < 0.1, won.mean(0), won[0]).sum(-1)


def share_coverage(share, deals, runs):
    won = planted_deals(np.random.default_rng(0), share, deals, runs)
    return covered(Tally.of(won, SEATS).share_interval(), share).mean()


def early_stop_errors(runs, looks):
    """How often a bot that is exactly equal to its field is ever called better or worse."""
    random, errors = np.random.default_rng(0), 0
    for _ in range(runs):
        sequence = ConfidenceSequence(SEATS)
        for won in planted_deals(random, 1 / SEATS, looks, CHUNK_GAMES // SEATS):
            sequence.add(won, np.full(len(won), SEATS))
            if not covered(np.array(sequence.interval()), 1 / SEATS):
                errors += 1
                break
    return errors / runs


def luce_shares(random, points, tables):
    """Wins that follow Luce's model exactly. Half of the deals favour the same seats in all their games."""
    deals = tables.deals - tables.deals[0]
    fixed = random.random((deals[-1] + 1, 1)) < 0.5
    luck = random.gumbel(size=(2, deals[-1] + 1, tables.seating.shape[1]))[:, deals]
    luck = np.where(fixed[deals], luck, random.gumbel(size=luck.shape))
    won = np.eye(tables.seating.shape[1])[(np.array(points)[tables.seating] / POINTS + luck).argmax(-1)]
    return np.where(random.random((len(deals), 1)) < 0.1, won.mean(0), won[0])


def rate(schedule, tables, shares, seed=0, resamples=RESAMPLES):
    wins = Wins(schedule.bots, schedule.seats, schedule.deals)
    wins.add(tables.seating, tables.deals, shares)
    return wins.rate(seed, resamples)


def rating_coverage(points, deals, runs, resamples=RESAMPLES):
    random, schedule = np.random.default_rng(0), Schedule("tournament", len(points), SEATS, deals)
    tables = schedule.tables(np.arange(deals))
    ends = [
        rate(schedule, tables, luce_shares(random, points, tables), run, resamples).intervals()
        for run in range(runs)
    ]
    return covered(np.array(ends), points - np.mean(points)).mean(0)


def standings(names, tables, shares, scores=None, seed=0):
    """The result of a tournament whose games ended so."""
    games, seats = shares.shape
    schedule = Schedule("tournament", len(names), seats, int(tables.deals[-1]) + 1)
    entered = entrants(dict.fromkeys(names, "random"), "sasanqua")
    found = Standings(Contest(make_game("sasanqua", players=seats), entered, schedule, seed))
    scores = np.zeros_like(shares) if scores is None else scores
    found.add(Outcome(tables, scores, shares, np.full(games, -1), np.full(games, ""), {}))
    return found.result()


def figures(result):
    """Each kind of figure, as rows of (value, low, high) in an order that does not depend on the games."""
    rows = sorted(result.ratings, key=lambda row: row.bot)
    pairs = sorted(result.head_to_head, key=lambda pair: (pair.bot, pair.field))
    return {
        "ratings": [(row.rating, *row.interval) for row in rows],
        "win shares": [(row.win_share, *row.win_share_interval) for row in rows],
        "mean scores": [(row.mean_score, *row.score_interval) for row in rows],
        "head to head": [(pair.win_share, *pair.interval) for pair in pairs],
        "seats": [(seat.win_share, *seat.interval) for seat in result.seats],
    }


def real_coverage(game, names, passes, runs, pool=300):
    """Coverage in tournaments drawn from a pool of real deals. The truth is the whole pool's figure.

    The schedule repeats after `period` deals, so each deal is drawn from those with its line-up.
    """
    period = 2 * (len(names) ** (SEATS - 1) - 1)
    whole = Schedule("tournament", len(names), SEATS, period * pool)
    rules, bots = make_game(game, players=SEATS), [load(name, game) for name in names]
    batches = (play_chunk(rules, bots, *whole.chunk(chunk), 0) for chunk in whole.chunks)
    ends = np.concatenate([[batch.win_shares, batch.final_scores] for batch in batches], 1)
    truth = figures(standings(names, whole.tables(np.arange(whole.deals)), *ends))
    random, deals = np.random.default_rng(0), np.arange(period * passes)
    tables, hits = whole.tables(deals), dict.fromkeys(truth, 0)
    for run in range(runs):
        drawn = ends.reshape(2, pool, period, -1)[:, random.integers(pool, size=len(deals)), deals % period]
        for kind, rows in figures(standings(names, tables, *drawn.reshape(2, -1, SEATS), run)).items():
            hits[kind] += covered(np.array(rows)[:, 1:], np.array(truth[kind])[:, 0])
    return {kind: count / runs for kind, count in hits.items()}


if __name__ == "__main__":
    RUNS = 2000
    for share, deals in (0.25, 500), (0.7, 500), (0.02, 500), (0.99, 500), (0.25, 25), (0.25, 5), (0.02, 25):
        print(f"win share {share}, {deals} deals:", share_coverage(share, deals, RUNS))
    print("early stop, 20 looks, wrong verdicts:", early_stop_errors(RUNS, 20))
    for points, deals in ((200, 100, -300), 500), ((200, 100, -300), 20):
        print(f"ratings {points}, {deals} deals:", rating_coverage(points, deals, RUNS))
    print("real games, 520 deals:", real_coverage("sit_near_you", ["heuristic", "timid", "random"], 10, RUNS))
