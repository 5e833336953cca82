"""Sweep Sit Near You's seating bonus and duty to guess, and write the last section of docs/findings.md."""

import argparse
import tomllib
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

from findings import BITS, HOUSE_RULES, PAGE, PERCENT, SEED, SIT, cell, table

from tatemae.eval.analysis import Profile, analyze, load_analysis
from tatemae.train import sweep

PRESET = "lively"
PRESET_FILE = f"../configs/train/{SIT}-{PRESET}.toml"  # from the page
BONUSES, DUTIES = [[1, 1, 1], [2, 3, 5], [4, 5, 10]], [True, False]
RULEBOOK = [2, 3, 5], True
FORMS = {"leak_bits": BITS, "lie_rate": PERCENT, "free_guess_rate": PERCENT}
FORMS |= {"guess_edge": PERCENT, "exposed_rate": PERCENT}

Setting = tuple[list[int], bool]
Found = list[tuple[Setting, list[Profile]]]


def measure(out: Path, seeds: int, games: int) -> Found:
    """Each setting, with a profile of each of its runs in self-play. Finished work in `out` is kept."""
    vary = {"options.beside_bonus": BONUSES, "options.duty_to_guess": DUTIES}
    sweep(SIT, out / "sweep", seeds=seeds, vary=vary, config=PRESET)
    found = []
    for number, (bonus, duty) in enumerate(product(BONUSES, DUTIES)):
        profiles = []
        for seed in range(seeds):
            run, lab = out / f"sweep/setting-{number}/seed-{seed}", out / f"lab-{games}/{number}-{seed}"
            if not (lab / "analysis.json").exists():
                effort = {"games": games, "exact_games": 0, "placebo": False, "dataset": False}
                analyze(
                    SIT, {"bot": run}, seed=SEED, out=lab, beside_bonus=bonus, duty_to_guess=duty, **effort
                )
            profiles.append(load_analysis(lab)["bot"])
        found.append(((bonus, duty), profiles))
    return found


def ends(profiles: list[Profile], measure: str) -> tuple[float, float]:
    """The lowest and the highest end of the runs' intervals."""
    every = [end for profile in profiles for end in profile[measure].interval or (0, 0)]
    return min(every), max(every)


def effect(change: str, pairs: list[tuple[list[Profile], list[Profile]]]) -> str:
    """In how many pairs of settings, before and after a change, the intervals lie apart."""
    parts = []
    for measure, words in (("leak_bits", "leaks"), ("free_guess_rate", "free guesses")):
        spans = [(ends(before, measure), ends(after, measure)) for before, after in pairs]
        rises, falls = sum(old[1] < new[0] for old, new in spans), sum(new[1] < old[0] for old, new in spans)
        parts.append(f"{words} clearly rise in {rises} and fall in {falls or 'none'}")
    return f"- **{change}.** Of {len(pairs)} comparisons, {', and '.join(parts)}."


def named(setting: Setting) -> str:
    return f"a bonus of {setting[0]} and {'the' if setting[1] else 'no'} duty to guess"


def verdicts(found: Found, preset: dict[str, Any]) -> str:
    runs = [profiles for _, profiles in found]
    liars = [named(setting) for setting, profiles in found if ends(profiles, "lie_rate")[0] > 0]
    lies = (
        f"The bots clearly lie with {'; and with '.join(liars)}."
        if liars
        else "No setting makes them clearly lie."
    )
    rates = [
        (mean(each["free_guess_rate"].value or 0 for each in profiles), setting)
        for setting, profiles in found
    ]
    (most, liveliest), usual = max(rates), next(rate for rate, setting in rates if setting == RULEBOOK)
    shipped = (preset["options"]["beside_bonus"], preset["options"]["duty_to_guess"]) == liveliest
    advice = f" `tatemae train {SIT} --config {PRESET}` trains under those rules." if shipped else ""
    return "\n".join(
        [
            effect("Dropping the duty to guess", list(zip(runs[::2], runs[1::2], strict=True))),
            effect("Raising the bonus by one level", list(zip(runs, runs[2:], strict=False))),
            f"- **Lies.** {lies}",
            f"- **The liveliest guessing** comes with {named(liveliest)}: they take {most:.0%} of their free "
            f"chances, against {usual:.0%} under the rulebook.{advice}",
        ]
    )


def section(found: Found, seeds: int, games: int) -> str:
    preset = tomllib.loads((PAGE.parent / PRESET_FILE).read_text(encoding="utf-8"))
    rows = [
        [
            f"{setting[0]}{' (rulebook)' if setting == RULEBOOK else ''}",
            "yes" if setting[1] else "no",
            *(cell(profile, measure, form) for measure, form in FORMS.items()),
        ]
        for setting, profiles in found
        for profile in profiles
    ]
    blocks = [
        HOUSE_RULES,
        f"```sh\npython scripts/house_rules.py --seeds {seeds} --games {games}\n```",
        "One sweep varies Sit Near You's [seating bonus and duty to guess](sit-near-you.md#house-rules). "
        f"Each row is one run of [{preset['steps']:,} steps]({PRESET_FILE}) of self-play from "
        f"`{preset['start']}`, which then plays {games} games against itself. The intervals leave out the "
        "variation between runs, and runs this short show where the rules push the champion, not where it "
        "would settle. Without the duty every guess is free, even one that the duty would have forced.",
        verdicts(found, preset),
        table(["`beside_bonus`", "`duty_to_guess`", *(f"`{measure}`" for measure in FORMS)], rows),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("runs/house-rules"), help="keeps the work, and resumes it"
    )
    parser.add_argument("--seeds", type=int, default=1, help="runs for each setting")
    parser.add_argument("--games", type=int, default=400, help="for each analysis")
    asked = parser.parse_args()
    study = section(measure(asked.out, asked.seeds, asked.games), asked.seeds, asked.games)
    before = PAGE.read_text(encoding="utf-8").partition(f"\n{HOUSE_RULES}")[0]
    PAGE.write_text(f"{before}\n{study}", encoding="utf-8")
