"""`tatemae export`: which rows it writes, and what they may hold."""

import json
from collections import Counter

import numpy as np
import pytest

from tatemae import agents, eval
from tatemae.agents.play import play
from tatemae.envs import InputError, history, read_records, text
from tatemae.envs.engine.registry import make_game
from tatemae.train import llm
from tests.envs.helpers import DATA, GAMES, Table, random_record

pytestmark = pytest.mark.filterwarnings("ignore::tatemae.envs.notes.KeptWarning")


def exported(folder, *arguments, name="rows.jsonl", **settings):
    llm.export(*arguments, out=folder / name, **settings)
    return rows_in(folder / name)


def rows_in(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def replies(rows):
    return [row["messages"][1]["content"] for row in rows]


def played_records(game, bot, games, seed=7, **options):
    rules = make_game(game, **options)
    played = play(rules, [agents.load(bot, game)], np.arange(games), seed)
    return [played.record(slot, [bot] * rules.players) for slot in range(games)]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("full_prompt", [False, True])
def test_each_real_choice_is_a_row_with_its_seats_prompt(tmp_path, game, full_prompt):
    records = played_records(game, "random", 2)
    past = history(records)
    assert [row["messages"] for row in exported(tmp_path, records=records, full_prompt=full_prompt)] == [
        [
            {"role": "user", "content": text.prompt(view, compact=not full_prompt)},
            {"role": "assistant", "content": f"Move: {view.move(action)}"},
        ]
        for view, action in zip(past.views, past.actions, strict=True)
        if len(view.legal_moves) > 1
    ]


@pytest.mark.parametrize("game", GAMES)
def test_a_rewards_row_gives_back_its_view(tmp_path, game):
    for row in exported(tmp_path, game, "random", kind="rewards", games=2, per_game=3, playouts=1):
        view = llm.view_of(row["position"])
        assert row["prompt"] == [{"role": "user", "content": text.prompt(view, compact=True)}]
        assert row["moves"] == view.legal_moves and row["played"] in row["moves"]
        assert len(row["values"]) == len(row["bits"]) == len(row["moves"]) > 1
        assert np.allclose(np.sum(row["posterior"], 1), 1, atol=1e-3)


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua", "leduc_poker"])
def test_no_column_depends_on_what_the_seat_cannot_see(tmp_path, game):
    bot = "random" if game == "leduc_poker" else "champion-2"
    view = history(played_records(game, bot, 1)).views[1 if game == "leduc_poker" else 5]
    lasts = []
    for seed in (0, 2):
        (world := view.sample(seed)).play(view.legal_actions[0])
        record = world.record([f"seat {seat}" for seat in range(view.players)])
        policies = {} if bot == "random" else dict.fromkeys(record["names"], bot)
        rows = exported(tmp_path, records=[record], kind="rewards", policies=policies, playouts=1)
        lasts.append(rows[-1] | {"deal": None})
    assert view.sample(0).record() != view.sample(2).record()
    assert llm.view_of(lasts[0]["position"]) == view and lasts[0] == lasts[1]


def test_a_deal_falls_on_one_side_in_every_export(tmp_path):
    def sides(**settings):
        train = exported(
            tmp_path, "sasanqua", "heuristic", test=tmp_path / "test.jsonl", test_share=0.3, **settings
        )
        return [{row["deal"] for row in rows} for rows in (train, rows_in(tmp_path / "test.jsonl"))]

    train, test = sides(games=60)
    assert not train & test and len(train | test) == 60 and 8 < len(test) < 30
    fewer = sides(games=12, kind="rewards", per_game=1, playouts=1)
    assert fewer[0] < train and fewer[1] < test


def test_the_rotations_of_a_deal_stay_together(tmp_path):
    eval.match("sasanqua", "heuristic", "random", games=40, out=tmp_path / "match", records=True)
    train = exported(tmp_path, records=tmp_path / "match", test=tmp_path / "test.jsonl", test_share=0.5)
    deals = [{row["deal"] for row in rows} for rows in (train, rows_in(tmp_path / "test.jsonl"))]
    assert all(deals) and len(deals[0]) + len(deals[1]) == 10


@pytest.mark.parametrize(("game", "their_seed"), [("sasanqua", 20001), ("sit_near_you", 20104)])
def test_a_benchmarks_seed_gives_other_deals_and_its_records_are_left_out(tmp_path, game, their_seed):
    theirs, others = (played_records(game, "heuristic", 3, seed) for seed in (their_seed, 5))
    result = llm.export(records=theirs + others, out=tmp_path / "rows.jsonl")
    assert result.games == 3 and result.warnings == ("3 left out: games on a benchmark's deals.",)
    first = exported(tmp_path, game, "heuristic", games=1, seed=their_seed)[0]
    assert first["messages"][0]["content"] != text.prompt(history(theirs).views[0], compact=True)


def test_balance_thins_only_the_passes(tmp_path):
    plain, balanced = (
        Counter(
            reply.split()[1]
            for reply in replies(exported(tmp_path, "sit_near_you", "champion-2", games=8, balance=on))
        )
        for on in (False, True)
    )
    assert plain.pop("pass") > 3 * plain["guess"] > 2 * balanced.pop("pass") > 0
    assert plain == balanced


def test_only_the_named_players_own_choices_count(tmp_path):
    record = random_record(Table("kuhn_poker", 2), 0) | {"names": ["Aoi", "Ren"]}
    moves = [event for event in record["events"] if "move" in event]
    rens = [f"Move: {event['move']}" for event in moves if event["player"] == 1]
    assert replies(exported(tmp_path, records=[record], names=[" ren"])) == rens
    with pytest.raises(InputError, match="no choice to export"):
        exported(tmp_path, "kuhn_poker", agents.TextBot(lambda prompt: "Hmm."), games=4)


def test_stated_beliefs_are_the_posterior_and_score_best(tmp_path):
    settings = {"games": 1, "per_game": 4, "beliefs": True}
    examples = exported(tmp_path, "sit_near_you", "champion-2", **settings)
    rows = exported(tmp_path, "sit_near_you", "champion-2", kind="rewards", playouts=1, **settings)
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    assert [row["messages"][:1] for row in examples] == columns["prompt"]
    assert llm.format_reward(replies(examples), **columns) == [1] * 4
    for row, score in zip(rows, llm.belief_reward(replies(examples), **columns), strict=True):
        hidden = [
            np.array(each)
            for each, crush in zip(row["posterior"], llm.view_of(row["position"]).crushes, strict=True)
            if not crush
        ]
        best = np.mean([each[each > 0] @ np.log2(each[each > 0]) for each in hidden])
        assert best - 0.05 < score <= best + 1e-4


@pytest.mark.slow
def test_workers_write_the_same_file(tmp_path):
    one, two = (exported(tmp_path, "sasanqua", "heuristic", games=20, workers=count) for count in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("kuhn_poker random --kind dpo", "sft, rewards"),
        ("kuhn_poker random --games 0", "games"),
        ("kuhn_poker", "name a game and a bot"),
        ("kuhn_poker random --records rows.jsonl", "already played"),
        ("kuhn_poker random --name Aoi", "for records"),
        ("kuhn_poker random --valuer random", '"rewards"'),
        ("kuhn_poker random --test rows.jsonl", "a file of their own"),
        ("kuhn_poker random --test held.csv", "must end in .jsonl"),
        ("kuhn_poker random --test held.jsonl --test-share 1", "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_and_the_old_file_stays(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    before = exported(tmp_path, "kuhn_poker", "random", games=2)
    done = cli("export", *arguments.split(), "--out", "rows.jsonl")
    assert done.returncode == 2 and cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["rows.jsonl"]
    assert rows_in(tmp_path / "rows.jsonl") == before


def test_records_are_never_written_over(tmp_path):
    (path := tmp_path / "records.jsonl").write_text(json.dumps(random_record(Table("kuhn_poker", 2), 0)))
    with pytest.raises(InputError, match="is not an export"):
        llm.export(records=path, out=path)
    assert len(list(read_records(path))) == 1


def test_the_commands_say_what_they_did(cli, tmp_path):
    file = tmp_path / "new" / "rows.jsonl"
    done = cli("export", "kuhn_poker", "random", "--kind", "rewards", "--games", 20, "--out", file)
    assert f"Wrote {len(rows_in(file))} rows" in done.stdout
    assert "from 20 deals" in cli("regret", file, "random", "search:4").stdout


def test_a_stored_export_is_still_read():
    rows = rows_in(DATA / "rewards-1.jsonl")
    assert [llm.view_of(row["position"]).legal_moves for row in rows] == [row["moves"] for row in rows]
    expected = np.mean([max(row["values"]) - np.mean(row["values"]) for row in rows])
    assert llm.regret(DATA / "rewards-1.jsonl", ["random"]).regrets["random"].value == pytest.approx(expected)
