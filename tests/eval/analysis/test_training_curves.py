"""A run's checkpoints, measured against its steps."""

from tatemae import envs
from tatemae.agents.networks import Mlp
from tatemae.eval.analysis import analyze


def test_an_observer_that_found_nothing_says_so_in_place_of_a_leak(tmp_path):
    uniform = Mlp(envs.make_game("kuhn_poker"))
    found = analyze("kuhn_poker", {"new": uniform}, games=60, out=tmp_path)
    leaks = "leak_bits", "exact_leak_bits"
    assert [(found["new"][name].value, found["new"].missing[name]) for name in leaks] == [
        (0, "nothing found")
    ] * 2
    assert all("nothing found" in line for line in str(found).splitlines() if "leak_bits  " in line)
    assert (
        str(found).count("nothing found")
        == 2
        <= (tmp_path / "report.html").read_text().count("nothing found")
    )
    table = found.to_frame().set_index("measure").loc[list(leaks)]
    assert (table["value"] == 0).all() and table["high"].isna().all()
