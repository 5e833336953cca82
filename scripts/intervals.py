"""How often the intervals hold a known truth. Run this file to print the manual's table."""

import time
from itertools import permutations, product

import numpy as np

from tatemae.agents import Bot, load
from tatemae.agents.play import play
from tatemae.envs.engine.registry import make_game
from tatemae.eval.aivat.reduction import reduced
from tatemae.eval.matches.luck import MatchLuck
from tatemae.eval.matches.scoring import score_match
from tatemae.eval.runner.contest import Contest, Outcome
from tatemae.eval.runner.entrants import entrants
from tatemae.eval.runner.schedule import CHUNK_GAMES, Schedule
from tatemae.eval.stats import DIFFERENCES, ConfidenceSequence, Tally
from tatemae.eval.tournaments.ratings import POINTS, RESAMPLES, Wins
from tatemae.eval.tournaments.standings import score_tournament

SEATS = 4
BETTING = np.array([0.2, 0.5, 0.9])  # at Kuhn poker, the chance that `Honest` bets with each card
VARIANCE_ROWS = (
    ("sit_near_you", 4, "champion-2", "champion-2", 1200),
    ("sit_near_you", 4, "heuristic", "champion-2", 800),
    ("sasanqua", 4, "champion-2", "champion-2", 240),
    ("sasanqua", 2, "champion-2", "champion-1", 300),
    ("sasanqua", 4, "heuristic", "champion-1", 600),
)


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


def rare_event_coverage(chance, units, runs):
    """Coverage in four cases where something befalls each unit with that chance, and a sample may lack it."""
    random, shape = np.random.default_rng(0), (units, runs)
    rare = random.random(shape) < chance
    thirds = random.binomial(10, np.where(rare, 1, 0.3)) - random.binomial(10, 0.3, shape)
    cases = (
        (
            Tally.of(1 + rare, 2).share_interval(),
            (1 + chance) / 2,
        ),  # a deal that is not won once in each seat
        (
            Tally.of(np.where(rare, 30, random.binomial(30, 0.3, shape)), 30).share_interval(),
            0.3 + 0.7 * chance,
        ),
        (Tally.of(rare, 3).mean_interval(bounds=DIFFERENCES, span=1 / 3), chance / 3),  # one more late win
        (Tally.of(thirds, 10).mean_interval(bounds=DIFFERENCES, span=1 / 10), 0.7 * chance),
    )
    return np.array([covered(*case).mean() for case in cases])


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
    wins.add(tables.seating, tables.deals, shares, np.zeros(shares.shape, bool))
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
    contest = Contest(make_game("sasanqua", players=seats), entered, schedule, seed)
    scores = np.zeros_like(shares) if scores is None else scores
    return score_tournament(
        contest, [Outcome(tables, scores, shares, np.full(games, -1), np.full(games, ""), {})]
    )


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
    batches = (
        play(rules, bots, each.deals, 0, seating=each.seating, rotations=each.rotations)
        for each in map(whole.chunk, whole.chunks)
    )
    ends = np.concatenate([[batch.win_shares, batch.final_scores] for batch in batches], 1)
    truth = figures(standings(names, whole.tables(np.arange(whole.deals)), *ends))
    random, deals = np.random.default_rng(0), np.arange(period * passes)
    tables, hits = whole.tables(deals), dict.fromkeys(truth, 0)
    for run in range(runs):
        drawn = ends.reshape(2, pool, period, -1)[:, random.integers(pool, size=len(deals)), deals % period]
        for kind, rows in figures(standings(names, tables, *drawn.reshape(2, -1, SEATS), run)).items():
            hits[kind] += covered(np.array(rows)[:, 1:], np.array(truth[kind])[:, 0])
    return {kind: count / runs for kind, count in hits.items()}


class Honest(Bot):
    keeps_nothing = True

    def policy(self, views):
        bets = BETTING[views._data["card"][np.arange(len(views)), views.seat]]
        return np.column_stack([1 - bets, bets])

    def choose_batch(self, views, keys):
        return (keys / 2.0**64 < self.policy(views)[:, 1]).astype(int)


class Unknown(Bot):
    """Another bot, which does not say what it is."""

    def __init__(self, bot):
        self.choose_batch = bot.choose_batch

    choose_batch = None


def honest_against_random():
    """The exact win share, over both seats of Kuhn poker."""
    total = 0
    for seat, cards in product(range(2), permutations(range(3), 2)):
        first, second = (BETTING[cards[at]] if at == seat else 0.5 for at in range(2))
        higher = cards[0] > cards[1]
        after_a_pass = second * first * higher + (1 - second) * higher
        wins = first * (second * higher + 1 - second) + (1 - first) * after_a_pass
        total += 1 - wins if seat else wins
    return total / 12


def series_coverage(length, series, runs):
    """Coverage of the whole share, of each place's, and of the gain, for a bot that learns in some series."""
    random, places = np.random.default_rng(0), np.linspace(0, 1, length)
    schedule = Schedule("match", 2, SEATS, series // SEATS, True, length)
    contest = Contest(make_game("sasanqua"), entrants(["random", "random"], "sasanqua"), schedule, 0)
    tables, truth, hits = schedule.tables(np.arange(schedule.deals)), 0.25 + 0.25 * places, []
    nobody, third = np.full(schedule.games, -1), max(length // 3, 1)
    for _ in range(runs):
        won = random.random((series, length)) < 0.25 + random.uniform(0, 0.5, (series, 1)) * places
        shares = won.reshape(-1, 1) * (tables.seating == 0)
        result = score_match(contest, [Outcome(tables, shares, shares, nobody, nobody.astype(str), {})])
        by_game = covered(np.array([place.interval for place in result.by_game]), truth).mean()
        gain = covered(np.array(result.gain.interval), truth[-third:].mean() - truth[:third].mean())
        hits.append([covered(np.array(result.interval), truth.mean()), by_game, gain])
    return np.mean(hits, 0)


def played_luck(game, bot, field, games, seed=0, **options):
    """The bot's win share and its luck in each game of a match on fresh deals."""
    entered, rules = entrants([bot, field], game), make_game(game, **options)
    contest = Contest.of("match", rules, entered, games=games, seed=seed, fresh=True, luck=MatchLuck(rules))
    outcomes = [contest.play(chunk) for chunk in contest.schedule.chunks]
    return np.concatenate([[each.shares[each.tables.seating == 0], each.luck] for each in outcomes], 1)


def reduced_coverage(won, luck, truth, unit):
    """The bias, its standard error and the coverage, from `[runs, games]` of each, in units of some games."""
    sums = (each.reshape(len(won), -1, unit).sum(2) for each in (won, luck, np.ones_like(won)))
    found = [reduced(*run, ()) for run in zip(*sums, strict=True)]
    errors = np.array([each.win_share - truth for each in found])
    hits = covered(np.array([each.interval for each in found]), truth)
    return errors.mean(), errors.std() / np.sqrt(len(errors)), hits.mean()


def variance_left(won, luck, runs=2000):
    """The variance ratio of a match with these games, and its 95% bootstrap interval."""
    drawn = np.random.default_rng(0).integers(len(won), size=(runs, len(won)))
    ratios = [reduced(won[at], luck[at], np.ones(len(at)), ()).variance_ratio for at in drawn]
    return reduced(won, luck, np.ones(len(won)), ()).variance_ratio, np.nanquantile(ratios, [0.025, 0.975])


def print_series_and_luck(runs):
    for length, series in (30, 68), (30, 400), (5, 40), (30, 12), (10, 4):
        print(f"{series} series of {length}: share, by game, gain", series_coverage(length, series, runs))
    for bot in Unknown(Honest()), Honest():
        won, luck = played_luck("kuhn_poker", bot, "random", 100 * runs).reshape(2, runs, -1)
        print(f"Kuhn poker, {type(bot).__name__}:", reduced_coverage(won, luck, honest_against_random(), 2))


def print_variance(runs, rows=None):
    for game, players, bot, field, games in rows or VARIANCE_ROWS:
        for known in False, True:
            start, player = time.process_time(), load(bot, game) if known else Unknown(load(bot, game))
            won, luck = played_luck(game, player, field, games, players=players)
            seconds = (time.process_time() - start) / games
            print(f"{game}, {players} players, {bot} against {field}, {known=}: {games} × {seconds:.3f} s")
            print("  variance left:", *variance_left(won, luck), "win share:", won.mean())
            print("  mean luck:", luck.mean(), "+-", 1.96 * luck.std() / np.sqrt(games))
            drawn = np.random.default_rng(0).integers(games, size=(runs, 200))
            centred = luck - luck.mean()  # so that the truth for draws from these games is their win share
            print(
                "  200 drawn:", reduced_coverage(won[drawn], centred[drawn], won.mean(), players), flush=True
            )


if __name__ == "__main__":
    RUNS = 2000
    for share, deals in (0.25, 500), (0.7, 500), (0.02, 500), (0.99, 500), (0.25, 25), (0.25, 5), (0.02, 25):
        print(f"win share {share}, {deals} deals:", share_coverage(share, deals, RUNS))
    for units in 2, 5, 12, 40, 400:
        found = [rare_event_coverage(chance, units, RUNS) for chance in (0.003, 0.02, 0.08, 0.2)]
        print(f"rare events, {units} units:", np.min(found), "to", np.max(found))
    print("early stop, 20 looks, wrong verdicts:", early_stop_errors(RUNS, 20))
    for points, deals in ((200, 100, -300), 500), ((200, 100, -300), 20), ((0, 0), 10):
        print(f"ratings {points}, {deals} deals:", rating_coverage(points, deals, RUNS))
    print("real games, 520 deals:", real_coverage("sit_near_you", ["heuristic", "timid", "random"], 10, RUNS))
    print_series_and_luck(RUNS)
    print_variance(RUNS)
