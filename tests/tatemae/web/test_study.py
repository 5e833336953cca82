"""A study, from its file to its records."""

import json
import random
import shutil
import time
from collections import Counter
from contextlib import contextmanager

import pytest
import uvicorn
from fastapi.testclient import TestClient

from tatemae import agents
from tatemae.agents.networks.checkpoint import read_tensors, write_tensors
from tatemae.envs import InputError, replay
from tatemae.eval.analysis import analyze_study
from tatemae.web.study_file import read_study
from tests.agents.llm.server import at_random, completion, serving
from tests.envs.helpers import DATA
from tests.tatemae.web.helpers import (
    HOST_KEY,
    LOCAL,
    Guest,
    bearing,
    files,
    holding,
    is_private,
    ok,
    refused,
    study_app,
)

FILE = DATA / "study-1.toml"
LEAST = 'name = "n"\ngame = "sasanqua"\nconsent = "c"\ncompletion_code = "x"\n'


@contextmanager
def running(folder, file=FILE):
    with study_app(file, folder) as (app, key), TestClient(app, LOCAL, headers=bearing(key)) as client:
        yield client


def join(client, **consent):
    return client.post("/api/study/join", json={"agree": True} | consent)


class Person:
    def __init__(self, client, key=None, **consent):
        self.client, self.key = client, key or ok(join(client, **consent))["key"]

    def ask(self, route):
        return self.client.request(
            "GET" if route == "me" else "POST", f"/api/study/{route}", headers=bearing(self.key)
        )

    def sit(self):
        game = ok(self.ask("next"))
        return Guest(self.client, game["id"], game["seat"], self.key)

    def play(self):
        """One game, believing in each rival's first option."""
        seat = self.sit()
        while not (frame := seat.wait())["winners"]:
            beliefs = {rival: {names[0]: 1} for rival, names in (frame["question"] or {}).items()}
            move = random.Random(frame["at"]).choice(frame["legal"])
            ok(seat.post("/move", at=frame["at"], move=move, beliefs=beliefs))
        return seat


def progress(client):
    return ok(client.get("/api/study/progress", headers=bearing(HOST_KEY)))["participants"]


def written(folder, text):
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"


def test_a_participant_plays_their_games_through_a_restart_and_gets_the_code(tmp_path):
    with running(tmp_path) as client:
        assert "SAKURA" not in client.get("/api/study").text
        refused(client.post("/api/study/join", json={"agree": False}), "invalid")
        person = Person(client)
        first = person.play()
        assert ok(first.get())["names"] is None and ok(first.get("/review"))["told"]
        told = person.ask("me")
        assert (ok(told)["done"], ok(told)["code"]) == (1, None)
        assert "hinted" not in told.text and "plain" not in told.text
        assert person.sit().path == person.sit().path
    with running(tmp_path) as client:
        person = Person(client, person.key)
        assert person.play().seat == first.seat + 1
        assert ok(person.ask("me"))["code"] == "SAKURA-42"
        refused(person.ask("next"), "stale")
        [row] = progress(client)
    assert (row["done"], row["status"]) == (2, "finished")
    for number, path in enumerate(sorted(tmp_path.glob("sit_near_you/*.json")), 1):
        record, seat = json.loads(path.read_text()), number - 1
        label = {"name": "Hints and stakes", "condition": row["condition"], "participant": row["pseudonym"]}
        assert record["study"] == label | {"seat": seat, "game": number}
        assert record["names"][seat] == row["pseudonym"] and person.key not in path.read_text()
        moves = [event for event in record["events"] if "move" in event]
        own = [decision for decision, event in enumerate(moves) if event["player"] == seat]
        assert [note["decision"] for note in record["notes"] if "seconds" in note] == own
        placements = [decision for decision in own if moves[decision]["move"].startswith("place")]
        assert [note["decision"] for note in record["notes"] if "beliefs" in note] == placements[2:3]


def test_conditions_stay_in_balance_and_a_withdrawal_frees_its_place(tmp_path):
    conditions = "".join(f'[[conditions]]\nname = "{name}"\nopponents = "random"\n' for name in "abc")
    file = written(tmp_path, f"{LEAST}participants = 7\n{conditions}")
    with running(tmp_path / "out", file) as client:
        people = []
        for _ in range(7):
            people.append(Person(client))
            counts = Counter(dict.fromkeys("abc", 0)) | Counter(row["condition"] for row in progress(client))
            assert max(counts.values()) - min(counts[name] for name in "abc") <= 1
        refused(client.post("/api/study/join", json={"agree": True}), "full")
        leaver = next(at for at, row in enumerate(progress(client)) if counts[row["condition"]] == 2)
        seat = people[leaver].play()
        assert ok(people[leaver].ask("withdraw"))["status"] == "withdrew"
        assert list((tmp_path / "out" / "sasanqua").iterdir()) == []
        refused(seat.get(), "key")
        refused(people[leaver].ask("next"), "stale")
        Person(client)
        rows = progress(client)
        assert rows[-1]["condition"] == rows[leaver]["condition"]


def test_each_condition_has_its_own_rules_opponents_and_hints(tmp_path):
    with running(tmp_path) as client:
        seats = [Person(client).sit() for _ in range(2)]
        for seat, row in zip(seats, progress(client), strict=True):
            hinted, frame = row["condition"] == "hinted", seat.wait()
            assert frame["scene"]["beside_bonus"] == (4 if hinted else 2)
            assert seat.get(f"/frames/{frame['at']}", hint=1).status_code == (200 if hinted else 403)
            names = json.loads((tmp_path / f"sit_near_you/{row['pseudonym']}-1.json").read_text())["names"]
            assert names[1:] == (["heuristic", "random", "timid"] if hinted else ["heuristic"] * 3)


def test_a_move_needs_the_beliefs_that_were_asked_for(tmp_path):
    file = written(tmp_path, f"{LEAST}players = 2\nbelief_turns = 1\n")
    with running(tmp_path / "out", file) as client:
        seat = Person(client).sit()
        assert seat.wait()["question"] == {"1": ["start-take", "start-row", "start-column", "start-swap"]}
        move = {"at": 1, "move": "play start-take"}
        for beliefs in (None, {"0": {"start-row": 1}}, {"1": {"bloom": 1}}, {"1": {"start-row": 0.5}}):
            assert "beliefs" in refused(seat.post("/move", **move, beliefs=beliefs), "invalid")
        ok(seat.post("/move", **move, beliefs={"1": {"start-row": 1}}))
        assert seat.wait()["question"] is None
        refused(seat.post("/return"), "invalid")
    [note] = json.loads(next(tmp_path.glob("out/sasanqua/*.json")).read_text())["notes"]
    assert note["beliefs"] == {"1": {"start-row": 1}} and note["seconds"] < 1e6


def test_the_time_limit_ends_play_with_its_own_code(tmp_path, monkeypatch):
    with running(tmp_path) as client:
        person = Person(client)
        frame = (seat := person.sit()).wait()
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 46 * 60)
        refused(seat.post("/move", at=frame["at"], move=frame["legal"][0]), "time")
        refused(person.ask("next"), "time")
        assert (ok(person.ask("me"))["code"], progress(client)[0]["status"]) == ("LATE-7", "out of time")


def test_each_key_opens_only_its_own_part(tmp_path):
    with running(tmp_path) as client:
        first, second, link = Person(client), Person(client), client.headers["Authorization"].split()[1]
        seat = first.sit()
        owners = {"/api/study": link, "/api/study/progress": HOST_KEY, seat.path: first.key}
        for path, owner in owners.items():
            for key in ("", link, HOST_KEY, first.key, second.key):
                assert client.get(path, headers=bearing(key)).status_code == (200 if key == owner else 401)
        for route in ("me", "next", "withdraw"):
            refused(Person(client, link).ask(route), "key")
        assert client.get("/api/tables", headers=bearing(HOST_KEY)).status_code == 404


def test_a_stored_study_resumes_and_is_analysed(tmp_path):
    shutil.copytree(DATA / "study-1", tmp_path, dirs_exist_ok=True)
    with running(tmp_path) as client:
        assert [(row["done"], row["status"]) for row in progress(client)] == [
            (2, "finished"),
            (1, "out of time"),
        ]
    report = shutil.copytree(DATA / "study-analysis-1", tmp_path / "report")  # an earlier analysis's folder
    stored = json.loads((report / "conditions.json").read_bytes())
    found = analyze_study(tmp_path, out=report, dataset=False)
    assert [each.games for each in found.participants] in ([1, 2], [2, 1]) and len(found.differences) == 1
    assert stored.keys() <= found.to_json().keys()


def test_only_the_same_study_resumes_a_folder(tmp_path):
    with running(out := tmp_path / "out", written(tmp_path, LEAST)):
        before = files(out)
    with running(out, written(tmp_path, f"{LEAST}participants = 9")):
        pass
    changed = written(tmp_path, f"{LEAST}games = 2")
    with pytest.raises(InputError, match="another study, with games = 1 and not 2"), running(out, changed):
        pass
    assert files(out) == before


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    text = FILE.read_text(encoding="utf-8").replace("game =", " Game =").replace('"sit_near', '" Sit_Near')
    text = text.replace("minutes = 45", 'minutes = "45"')
    (tmp_path / "study.toml").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert read_study(tmp_path / "study.toml") == read_study(FILE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LEAST.replace("consent", "content"), "content: unknown key"),
        (LEAST.replace("sasanqua", "kuhn_poker"), "cannot show"),
        (LEAST.replace("sasanqua", "sit_near_you") + "belief_turns = [7]", "the turns are 1 to 6"),
        (LEAST + "games = 0", "games: should be greater"),
        (LEAST + 'minutes = "long"', "minutes: should be a valid number"),
        (LEAST + 'completion_url = "javascript:go()"', "completion_url must be an address"),
        (LEAST + 'completion_url = "https://a.test/{id}"', "needs id_parameter"),
        (LEAST + "players = 5", "from 2 to 4"),
        (LEAST + 'conditions = [{name = "a"}, {name = "A"}]', 'two conditions are called "a"'),
        (
            LEAST + 'conditions = [{name = "a", opponents = ["random", "random"]}]',
            "needs one bot or 3, not 2",
        ),
        (LEAST + 'conditions = [{name = "a", opponents = "nobody"}]', 'unknown bot "nobody"'),
        (
            LEAST + 'conditions = [{name = "a", options = {years = 1}}]',
            'condition "a": Sasanqua has no option',
        ),
        (
            LEAST + 'conditions = [{name = "a", options = {deck = "absent.toml"}}]',
            "absent.toml: No such file",
        ),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_file_is_refused_before_anything_is_written(cli, tmp_path, text, cause):
    done = cli("study", written(tmp_path, text), "--out", tmp_path / "out", "--no-browser", "--port", 0)
    assert done.returncode == 2 and "study.toml: " in done.stderr and cause in done.stderr, done.stderr
    assert not (tmp_path / "out").exists()


def test_the_command_prints_both_links_and_keeps_them(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: None)
    arguments = "study", FILE, "--out", tmp_path, "--no-browser", "--port", 0, "--url", "https://lab.test/x"
    first, second = (cli(*arguments).stdout for _ in range(2))
    for part in ("https://lab.test/x/#study=", "/#host="):
        assert first.split(part)[1].split()[0] == second.split(part)[1].split()[0]
    assert "is at http://127.0.0.1:" in first


def test_a_decision_is_timed_from_when_its_choices_were_first_shown(tmp_path, monkeypatch):
    file, now = written(tmp_path, f"{LEAST}players = 2\nbelief_turns = 1\n"), [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    with running(tmp_path / "out", file) as client:
        seat = (person := Person(client)).sit()
        now[0] += 100  # on the question
        refused(seat.post("/ready", at=1), "invalid")
        ok(seat.post("/ready", at=1, beliefs={"1": {"start-row": 1}}))
    now[0] += 10
    with running(tmp_path / "out", file) as client:
        seat = Person(client, person.key).sit()
        for at in (0, 1):  # a look at the past, or a reload
            ok(seat.post("/ready", at=at))
        now[0] += 0.5
        ok(seat.post("/move", at=1, move="play start-take", seconds=0.5))
        seat.wait()
    [note] = json.loads(next(tmp_path.glob("out/sasanqua/*.json")).read_text())["notes"]
    assert (note["seconds"], note["beliefs"]) == (10.5, {"1": {"start-row": 1}})


def test_the_server_says_how_long_is_left_and_says_it_again_when_all_is_quiet(tmp_path, monkeypatch):
    monkeypatch.setattr("tatemae.web.live.QUIET_SECONDS", 0.01)
    with running(tmp_path) as client:
        (seat := (person := Person(client)).sit()).wait()
        with seat.following() as socket:
            left = [socket.receive_json()["table"]["study"]["seconds_left"] for _ in range(3)]
        assert 45 * 60 > left[0] > left[1] > left[2] > ok(person.ask("me"))["seconds_left"] > 0


def test_one_browser_joins_once(tmp_path):
    with running(tmp_path) as client:
        assert [ok(join(client, key="k" * 32))["key"] for _ in range(2)] == ["k" * 32] * 2
        refused(join(client, key="short"), "invalid")
        assert len(progress(client)) == 1


def test_a_platforms_id_is_kept_only_if_the_study_asks_and_never_in_a_record(tmp_path):
    with running(tmp_path / "plain", written(tmp_path, LEAST)) as client:
        Person(client, platform_id="5f&1")
    assert not holding(tmp_path / "plain", "5f&1")
    asking = 'id_parameter = "PID"\ncompletion_url = "https://a.test/?who={id}"\n'
    asking += 'conditions = [{name = "a", opponents = "random"}]'
    with running(out := tmp_path / "out", written(tmp_path, LEAST + asking)) as client:
        refused(join(client), "no id")
        person = Person(client, platform_id="5f&1")
        refused(join(client, platform_id=" 5F&1 "), "joined")
        assert "a.test" not in client.get("/api/study").text + person.ask("me").text
        person.play()
        assert ok(person.ask("me"))["completion_url"] == "https://a.test/?who=5f%261"
        assert [row["platform_id"] for row in progress(client)] == ["5f&1"]
    assert [path.parent.name for path in holding(out, "5f&1")] == ["participants"]


def with_own_bot(folder):
    """The file of `study-1-own-bot`, with the bot beside it."""
    shutil.copytree(DATA / "runs-1" / "sasanqua", folder / "bots" / "mine")
    return written(folder, LEAST + 'players = 2\nconditions = [{name = "a", opponents = "bots/mine"}]')


def stored_with_own_bot(folder):
    """What the first release wrote for that file, as if it had been in this folder."""
    out = shutil.copytree(DATA / "study-1-own-bot", folder / "out")
    bot = json.dumps(str(folder / "bots" / "mine")).encode()
    for path in holding(out, "/home/aoi"):
        path.write_bytes(path.read_bytes().replace(b'"/home/aoi/bots/mine"', bot))
    return out


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_study_holds_no_path_and_only_its_records_are_open_to_other_users(tmp_path, is_stored):
    out = stored_with_own_bot(tmp_path) if is_stored else tmp_path / "out"
    with running(out, with_own_bot(tmp_path)) as client:
        Person(client).play()
    assert not holding(out, str(tmp_path))
    records = set(out.glob("sasanqua/*.json"))
    assert len(records) == 1 + is_stored
    assert all("bots/mine" in json.loads(path.read_text())["names"] for path in records)
    assert {path for path, content in files(out).items() if content and not is_private(path)} == records


def test_a_withdrawal_during_a_game_closes_it_in_every_page(tmp_path):
    with running(tmp_path) as client:
        (seat := (person := Person(client)).sit()).wait()
        with seat.following() as socket:
            socket.receive_json()
            ok(person.ask("withdraw"))
            assert socket.receive_json()["refusal"]["reason"] == "missing"
    assert not list(tmp_path.glob("sit_near_you/*"))


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_study_is_not_resumed_with_an_opponent_whose_weights_have_changed(tmp_path, is_stored):
    file, out = with_own_bot(tmp_path), stored_with_own_bot(tmp_path) if is_stored else tmp_path / "out"
    if not is_stored:
        with running(out, file) as client:
            Person(client).sit().wait()
    weights, header = read_tensors(bot := tmp_path / "bots" / "mine" / "bot.safetensors")
    write_tensors(bot, {name: (each + 1).cumsum(-1).sin() * 9 for name, each in weights.items()}, header)
    for _ in range(2):
        with pytest.raises(InputError, match='"bots/mine" is not the one that the study'), running(out, file):
            pass
    write_tensors(bot, weights, header)
    with running(out, file) as client:
        assert len(progress(client)) == 1


def test_an_opponents_code_may_change_only_until_a_game_is_dealt(tmp_path, monkeypatch):
    file = written(tmp_path, LEAST + f'conditions = [{{name = "a", opponents = "{__name__}:Mine"}}]')
    with running(out := tmp_path / "out", file):
        pass
    with monkeypatch.context() as patch:
        patch.setattr(Mine, "choose", lambda self, view: view.legal_actions[-1])
        for _ in range(2):
            with running(out, file) as client:
                Person(client).sit()
    with pytest.raises(InputError, match="is not the one that the study"), running(out, file):
        pass


def test_a_study_waits_while_a_server_reports_another_model(tmp_path, caplog):
    def first_round(model):
        """Whether a newcomer's opponent picks."""
        server.reply = lambda request: completion(at_random(request), model=model)
        with running(tmp_path / "out", file) as client:
            ok((seat := Person(client).sit()).post("/move", at=1, move="play start-take"))
            with seat.following() as socket:
                while not (table := socket.receive_json()["table"])["stalled"] and table["events"] == 1:
                    pass
        return table["events"] > 1

    file = written(tmp_path, LEAST + 'players = 2\nconditions = [{name = "a", opponents = "llm:m"}]')
    with serving() as server:
        assert [first_round(model) for model in ("small", "large", "small")] == [True, False, True]
    assert "began this study as the model small, and is now large" in caplog.text


def test_hints_stay_with_the_champion_that_the_study_began_with(tmp_path, monkeypatch):
    file = written(tmp_path, LEAST + 'conditions = [{name = "a", opponents = "random", hints = true}]')
    with monkeypatch.context() as earlier:
        earlier.setattr("tatemae.web.study.newest_champion", lambda game: 1)
        with running(tmp_path / "out", file):
            pass
    with running(tmp_path / "out", file) as client:
        hint = ok((seat := Person(client).sit()).get(f"/frames/{seat.wait()['at']}", hint=1))["hint"]
    view = replay(json.loads(next(tmp_path.glob("out/sasanqua/*.json")).read_text())).view(0)
    first, newest = (
        agents.load(name, "sasanqua").policy(view)[view.legal_actions] for name in ("champion-1", "champion")
    )
    assert pytest.approx(first, abs=1e-4) == list(hint.values()) != pytest.approx(newest, abs=1e-4)


class Mine:
    def choose(self, view):
        return view.legal_actions[0]


def test_a_study_that_was_stored_elsewhere_resumes_with_its_bot(tmp_path):
    with running(shutil.copytree(DATA / "study-2", tmp_path / "out"), with_own_bot(tmp_path)) as client:
        assert [row["status"] for row in progress(client)] == ["finished"]


def test_no_request_looks_through_other_peoples_games(tmp_path, monkeypatch):
    file = tmp_path / "reader.toml"
    file.write_text(
        LEAST + 'players = 2\ngames = 2\n[[conditions]]\nname = "a"\nopponents = "random+reader"\n'
    )
    with running(tmp_path / "study", file) as client:
        monkeypatch.delattr("tatemae.web.store.GameStore._scan")
        monkeypatch.delattr("tatemae.web.store.GameStore.listings")
        person = Person(client)
        for done in 1, 2:
            person.play()
            assert ok(person.ask("me"))["done"] == done
        assert ok(person.ask("withdraw"))["done"] == 0
