"""What the page is told to draw agrees with the game."""

import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from tatemae.envs import replay
from tatemae.web.games import presenter
from tests.envs.helpers import TABLES, Table, cut, extended, random_positions, random_record


def told(field, owned, step):
    """Do what a step says, as a reader of the page would."""
    for old, new, card in [(old, new, field[old]) for old, new in step.get("moved", ())]:
        assert old != new
        field[new] = card
    for gain in step.get("gains", ()):
        assert field[gain["cell"]] == gain["card"]
        field[gain["cell"]] = None
        owned[gain["to"]][gain["card"]] += 1
    for cell in step.get("filled", ()):
        assert field[cell] is None
        field[cell] = step["table"]["field"][cell]
    for transfer in step.get("transfers", ()):
        owned[transfer["seat"]].subtract(transfer["cards"])
        owned[transfer["to"]].update(transfer["cards"])


@settings(max_examples=15)
@given(
    table=st.sampled_from([table for table in TABLES if table.game == "sasanqua"]), seed=st.integers(0, 99)
)
def test_sasanquas_steps_lead_from_each_round_to_the_next(table, seed):
    rounds = [position for position in random_positions(table, seed) if position.player in (0, None)]
    scenes = [presenter("sasanqua").scene(position.view(seed % table.players)) for position in rounds]
    for before, after, position in zip(scenes, scenes[1:], rounds[1:], strict=False):
        field, owned = list(before["table"]["field"]), list(map(Counter, before["table"]["owned"]))
        steps = after["rounds"][-1]
        for step in steps:
            told(field, owned, step)
            assert (field, owned) == (step["table"]["field"], list(map(Counter, step["table"]["owned"])))
        assert steps[-1]["table"] == after["table"]
        assert tuple(after["table"]["points"]) == position.scores
        assert (steps[-1]["kind"] == "scoring") == (position.winners is not None)


def test_a_forfeited_sasanqua_is_not_scored():
    record = extended(cut(random_record(Table("sasanqua", 2)), 3), {"forfeit": 1})
    [steps] = presenter("sasanqua").scene(replay(record).view(0))["rounds"]
    assert "scoring" not in [step["kind"] for step in steps]


@given(players=st.integers(3, 6), seed=st.integers(0, 9))
def test_the_squares_around_each_seat_explain_its_bonus(players, seed):
    end = random_positions(Table("sit_near_you", players), seed)[-1]
    scene = json.loads(json.dumps(presenter("sit_near_you").scene(end.view(0))))
    for year, best in zip(scene["years"], (2, 3, 5), strict=True):
        cards = {"c3": year["centre"]} | {turn["square"]: turn["card"] for turn in year["turns"]}
        exposed = [
            turn["guess"]["target"] for turn in year["turns"] if turn["guess"] and turn["guess"]["right"]
        ]
        for seat in set(range(players)) - set(exposed):
            near = {
                how: year["crushes"][seat] in map(cards.get, at) for how, at in year["around"][seat].items()
            }
            assert max(year["bonuses"][seat], 0) == (best if near["beside"] else int(near["diagonal"]))
