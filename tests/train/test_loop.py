"""The loop that every trainer shares."""

from contextlib import nullcontext

from tatemae.train import loop
from tatemae.train.budget import Budget


def test_compiling_here_or_in_a_worker_takes_nothing_from_a_budget_in_minutes(monkeypatch):
    now, compiled, figures = [0.0], [0.0], []
    monkeypatch.setattr(loop.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(loop, "compile_clock", lambda: nullcontext(lambda: compiled[0]))

    def update(fraction):
        here, there = (100, 200) if fraction == 0 else (0, 0)
        now[0] += 20 + here + there
        compiled[0] += here
        return {loop.COMPILING: there}

    loop.spend(Budget(None, 1), loop.Progress(), update, lambda: None, figures.append)
    assert [each["seconds"] for each in figures] == [20, 40, 60]
    assert loop.COMPILING not in figures[0]
