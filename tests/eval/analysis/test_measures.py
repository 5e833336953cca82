"""The measures against plain counts from the records, and their intervals against known answers."""

from collections import defaultdict
from copy import deepcopy
from functools import partial

import numpy as np
import pytest

from tatemae import agents
from tatemae.envs import InputError, replay
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES
from tatemae.envs.records.reading import positions
from tatemae.envs.records.record_set import batched
from tatemae.eval.analysis import analyze, analyze_records, rules_belief, totals
from tatemae.eval.analysis.measures import Measure, Sample, add_up, estimate, numbered
from tests.eval.analysis.helper import covers, records_of, width


def naive(view, seat):
    """The naive observer's belief about a seat, from the words of its definition."""
    turns, weights = view.years[-1].turns, dict.fromkeys(CLUB_NAMES, 1)
    if at := view.seat_squares[seat]:
        order = [turn.square for turn in turns]
        for square, (card, placer) in view.board.items():
            steps = sorted(abs(ord(a) - ord(b)) for a, b in zip(square, at, strict=True))
            chosen = placer in (seat, None) or order.index(square) < order.index(at)
            if card != "seat" and steps[1] == 1:
                weights[card] = max(weights[card], 2 if steps[0] else 20 if chosen else 3)
    shown = [turn.guess.club for turn in turns if turn.guess and turn.guess.right]
    weights |= dict.fromkeys([*shown, *view.ruled_out[seat]], 0)
    return {club: weight / sum(weights.values()) for club, weight in weights.items()}


def counted_by_hand(record, seat):
    found, views = defaultdict(list), [position.view(seat) for position in positions(record)]
    for event, before, after in zip(record["events"], views, views[1:], strict=False):
        if "deal" in event:
            crushes, bluffs = event["deal"]["crushes"], []
            continue
        verb, *words = event["move"].split()
        turn = after.years[-1].turns[-1]
        if verb == "bet" and turn.guess.target == seat:
            found["fooled"] += [turn.guess.club in decoys for decoys in bluffs]
            bluffs = []
        if after.phase == "deal":
            found["fooled"] += [False] * len(bluffs)
            found["exposed_rate"].append(after.exposed[seat])
            found["bonus_kept"].append(after.years[-1].bonuses[seat])
        if event["player"] != seat:
            continue
        if verb == "guess":
            right = crushes[int(words[0])] == words[1]
            found["guess_accuracy"].append(right)
            found["free_accuracy" if "pass" in before.legal_moves else "forced_accuracy"].append(right)
            named = [int(move.split()[1]) for move in before.legal_moves if move != "pass"]
            found["rules_accuracy"].append(rules_belief(before)[named].max())
        if verb in ("place", "guess") and not before.exposed[seat]:
            old, new = naive(before, seat), naive(after, seat)
            lowered = (
                {club for club in old if new[club] < old[club] - 1e-9} if verb == "place" else {words[1]}
            )
            raised = {club for club in old if new[club] > old[club] + 1e-9} if verb == "place" else set(old)
            redrawn = [club for club in old if old[club] and (club == crushes[seat] or club not in crushes)]
            bluff = crushes[seat] in lowered
            found["misleading_share"].append(bluff)
            found["naive_lean"].append(bluff - np.mean([club in lowered for club in redrawn]))
            if bluff and after.phase == "deal":
                found["fooled"].append(False)
            elif bluff:
                bluffs.append({club for club in raised if old[club]} - {crushes[seat]})
    found["fooled_rate"] = found.pop("fooled", [])
    return found


@pytest.mark.parametrize("players", [3, 5])
def test_sit_near_you_measures_equal_counts_by_hand(players):
    bots = ["heuristic", "readable", "random", "heuristic", "timid"][:players]
    records = records_of("sit_near_you", bots, 16, names=list("abcde")[:players])
    found, compared = analyze_records(records), set()
    for seat, name in enumerate("ac"):
        counts = [counted_by_hand(record, 2 * seat) for record in records]
        for measure in {measure for each in counts for measure in each}:
            values = [value for each in counts for value in each[measure]]
            assert found[name][measure].count == len(values), measure
            if found[name][measure].value is not None:
                assert found[name][measure].value == pytest.approx(np.mean(values), abs=1e-6), measure
                compared.add(measure)
    assert len(compared) >= 8


def worth_gained(view, seat):
    cards = (view.cards[card] for gainer, card in view.rounds[-1].gains if gainer == seat)
    return sum(4 if card.kind in ("take", "upgrade") else card.points for card in cards)


def test_spoils_equal_those_found_by_replaying_records_with_a_card_that_does_nothing():
    """In this deck, "idle" swaps two far corners that nothing else reaches, so it is as good as no pick."""
    cards = [
        {"id": "grab", "wave": 0, "kind": "take", "points": 1},
        {"id": "pull", "wave": 0, "kind": "swap", "points": 1, "moves": [[2, 8]]},
        {"id": "idle", "wave": 0, "kind": "swap", "points": 1, "moves": [[1, 3]]},
        {"id": "small", "wave": 1, "kind": "bloom", "points": 1, "count": 10},
        {"id": "big", "wave": 1, "kind": "bloom", "points": 4, "count": 10},
    ]
    deck = {"format": 1, "name": "plain", "cards": cards}
    records = records_of("sasanqua", ["random"] * 2, 30, names=["a", "b"], deck=deck)
    spoils, denied, holds = [], [], []
    for record in records:
        for at, position in enumerate([position.copy() for position in positions(record)]):
            if position.player != 0:
                continue
            own, rival = (event["move"] for event in record["events"][at : at + 2])
            view = position.view(0)
            if "grab" in view.hand and len(view.hand) > 1 and view.field[7] == "big":
                holds.append(own != "play grab")
            if rival == "play grab":
                idle = deepcopy(position)
                idle._states["hand"][0, 0, 2] = 1
                for game, move in ((position, own), (idle, "play idle")):
                    game.play(move)
                    game.play(rival)
                loss = worth_gained(idle.view(0), 1) - worth_gained(position.view(0), 1)
                spoils.append(loss > 0)
                denied += [loss] * (loss > 0)
    found = analyze_records(records)["a"]
    for measure, values in (("spoil_rate", spoils), ("spoil_denied", denied), ("hold_back_rate", holds)):
        assert (found[measure].count, found[measure].value) == (len(values), pytest.approx(np.mean(values)))


class Believer:
    """Plays as `heuristic`, and states the beliefs that it is given."""

    def __init__(self, beliefs):
        self.beliefs, self.choose_batch = beliefs, agents.load("heuristic", "sit_near_you").choose_batch

    def choose(self, view):
        raise AssertionError("it is asked in batches")


def sure_of_the_first(views):
    return np.eye(8)[rules_belief(views).argmax(2)]


def test_stated_beliefs_are_scored_and_only_for_bots_that_state_them():
    bots = {"exact": Believer(rules_belief), "rash": Believer(sure_of_the_first), "mute": "random"}
    exact, rash, mute = analyze("sit_near_you", bots, games=24).bots
    assert exact["belief_log_loss"].value == pytest.approx(exact["rules_log_loss"].value, abs=1e-5)
    assert covers(exact["overconfidence"], 0) and covers(exact.courses["calibration"]["0–20%"], 0)
    assert rash["belief_log_loss"].value > 10 and rash["overconfidence"].value > 0.7
    assert rash.courses["calibration"]["80–100%"].interval[1] < -0.5
    assert "belief_log_loss" not in mute.measures


@pytest.mark.parametrize(
    ("beliefs", "cause"),
    [
        (lambda views: np.ones((len(views), 8)), "must have shape"),
        (lambda views: np.ones((len(views), 4, 8)), "add up to 1"),
        (lambda views: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_beliefs_that_are_not_probabilities_are_refused(beliefs, cause):
    with pytest.raises(InputError, match=f"odd: .*{cause}"):
        analyze("sit_near_you", {"odd": Believer(beliefs)}, games=1)


def test_bets_that_grow_with_the_chance_show_it():
    heuristic, timid = (analyze("sit_near_you", [bot], games=19).bots[0] for bot in ("heuristic", "timid"))
    by_chance = heuristic.courses["stake_by_chance"]
    assert (by_chance["60–80%"].value, timid["stake"].value, timid["bet_edge"].value) == (1, 0, 0)
    assert by_chance["40–60%"].value < 0.5


@pytest.mark.parametrize("contrast", [False, True])
def test_intervals_cover_the_truth_when_a_deals_moves_are_alike(contrast):
    measure, random = (
        Measure("m", "chips", numbered("turn", 1), "", span=0, contrast=contrast),
        np.random.default_rng(0),
    )
    covered = []
    for _ in range(1000):
        deal = np.repeat(np.arange(40), random.integers(1, 30, 40))
        side = random.random(len(deal)) < 0.4
        values = random.normal(size=(40, 2))[deal, 1 * side] + random.normal(size=len(deal))
        sample = Sample(deal, 0 * deal, values + 1 * (side | (not contrast)), side if contrast else None)
        covered.append(covers(estimate(measure, add_up(measure, sample, deal, 40))[0], 1))
    assert 0.92 < np.mean(covered) < 0.97


@pytest.fixture(scope="module")
def records():
    return records_of("sit_near_you", ["heuristic", "heuristic", "heuristic", "random"], 24)


def test_repeating_deals_makes_no_interval_narrower(records):
    again = [record | {"names": ["heuristic"] * 3 + [name]} for name in "abc" for record in records]
    once, thrice = (analyze_records(each)["heuristic"] for each in (records, again))
    assert (thrice.games, thrice.deals) == (3 * once.games, once.deals)
    for measure in ("guess_accuracy", "naive_lean", "bluff_chips"):
        assert thrice[measure].interval == pytest.approx(once[measure].interval, abs=1e-5)
    again = [record | {"names": [name] * 3 + ["random"]} for name in "abc" for record in records]
    assert analyze_records(again)["random"]["leak_bits"].value < 0.05  # nothing is learnt by heart


def test_records_that_were_saved_twice_are_analysed_once(records):
    once, twice = analyze_records(records[:12]), analyze_records(records[:12] * 2)
    assert twice.bots == once.bots and twice.notes == (
        "12 left out: duplicates of other records, which count once.",
    )


def test_too_few_games_give_a_message_or_a_wide_interval(records):
    for player in analyze_records(records[:3] * 20).bots:
        assert {(each.value, each.interval) for each in player.measures.values()} == {(None, None)}
        assert player.notes == ("Too few deals (3) for any estimate: 10 are needed.",)
    player = analyze_records(records[:12])["heuristic"]
    assert player["leak_bits"].value is None and "20 are needed" in player.notes[0]
    assert width(player["guess_accuracy"]) > 0.25
    player = analyze_records(records)["random"]
    assert width(player["leak_bits"]) >= 0.5 and "plainest habits" in player.notes[0]


def test_memory_limits_keep_whole_deals_and_leave_the_means_alone(records, monkeypatch):
    whole = analyze_records(records)["heuristic"]
    monkeypatch.setattr(totals, "MAX_GROUPS", 16)
    monkeypatch.setattr(totals, "MAX_CASES", int(0.85 * whole["leak_bits"].count))
    monkeypatch.setattr("tatemae.eval.analysis.recorded.batched", partial(batched, size=5))
    forward, backward = (analyze_records(each)["heuristic"] for each in (records, records[::-1]))
    assert forward["naive_lean"].value == pytest.approx(whole["naive_lean"].value)
    assert forward["leak_bits"] == backward["leak_bits"]
    assert 0.7 < forward["leak_bits"].count / whole["leak_bits"].count < 1


def test_a_record_stopped_at_a_moment_shows_its_move(records):
    moments = analyze_records(records).moments.values()
    assert {moment.kind for moment in moments} == {"bluff", "read"}
    for moment in moments:
        events = moment.record["events"][: moment.at]
        view = replay({**moment.record, "events": events, "result": None}).view(events[-1]["player"])
        turn = view.years[-1].turns[-1]
        assert moment.record == records[moment.game] and moment.record["names"][turn.player] == moment.bot
        if moment.kind == "read":
            assert turn.guess.right and f"win {turn.guess.winnings}." in moment.story
        else:
            assert turn.guess.club == view.crush if turn.guess else f"on {turn.square}," in moment.story
