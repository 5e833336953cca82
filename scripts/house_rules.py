"""Sweep Sit Near You's seating bonus and duty to guess, and write the last section of docs/findings.md."""

import argparse
import tomllib
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

from findings import (
    BITS,
    EQUAL_SHARE,
    HOUSE_RULES,
    MATCH,
    PAGE,
    PERCENT,
    SEED,
    SIT,
    liar,
    table,
    win_share,
)

from tatemae import agents
from tatemae.eval.analysis import Estimate, analyze, load_analysis
from tatemae.train import sweep

PRESET = "lively"
PRESET_FILE = f"../configs/train/{SIT}-{PRESET}.toml"  # from the page
BONUSES, DUTIES = [[1, 1, 1], [2, 3, 5], [4, 5, 10]], [True, False]
RULEBOOK = [2, 3, 5], True
LIAR = "a liar's win share"
FORMS = {"leak_bits": BITS} | dict.fromkeys(("lie_rate", "free_guess_rate", "exposed_rate", LIAR), PERCENT)

Setting = tuple[list[int], bool]
Run = dict[str, Estimate]  # for each of FORMS
Found = list[tuple[Setting, list[Run]]]


def measure(out: Path, seeds: int, games: int) -> Found:
    """Each setting, with the figures of each of its runs. Finished runs and analyses in `out` are kept."""
    vary = {"options.beside_bonus": BONUSES, "options.duty_to_guess": DUTIES}
    sweep(SIT, out / "sweep", seeds=seeds, vary=vary, config=PRESET)
    found = []
    for number, (bonus, duty) in enumerate(product(BONUSES, DUTIES)):
        runs, rules = [], {"beside_bonus": bonus, "duty_to_guess": duty}
        for seed in range(seeds):
            run, lab = out / f"sweep/setting-{number}/seed-{seed}", out / f"lab-{games}/{number}-{seed}"
            if not (lab / "analysis.json").exists():
                effort = {"games": games, "exact_games": 0, "placebo": False, "dataset": False}
                analyze(SIT, {"bot": run}, seed=SEED, out=lab, **rules, **effort)
            lying = win_share(liar(agents.load(run, SIT)), run, MATCH * games, **rules)
            runs.append(load_analysis(lab)["bot"].measures | {LIAR: lying})
        found.append(((bonus, duty), runs))
    return found


def ends(runs: list[Run], measure: str) -> tuple[float, float]:
    """The lowest and the highest end of the runs' intervals."""
    every = [end for run in runs for end in run[measure].interval or (0, 0)]
    return min(every), max(every)


def cell(runs: list[Run], measure: str, form: str) -> str:
    known = [run for run in runs if run[measure].value is not None]
    if not known:
        return "nothing to estimate"
    low, high = ends(known, measure)
    text = f"{mean(run[measure].value or 0 for run in known):{form}} ({low:{form}} to {high:{form}})"
    return text.replace("-", "−") + ("" if known == runs else f", in {len(known)} of the runs")


def effect(change: str, pairs: list[tuple[list[Run], list[Run]]]) -> str:
    """In how many pairs of settings, before and after a change, the intervals lie apart."""
    parts = []
    for measure, words in (("leak_bits", "leaks"), ("free_guess_rate", "free guesses")):
        spans = [(ends(before, measure), ends(after, measure)) for before, after in pairs]
        rises, falls = sum(old[1] < new[0] for old, new in spans), sum(new[1] < old[0] for old, new in spans)
        parts.append(f"{words} clearly rise in {rises or 'none'} and fall in {falls or 'none'}")
    return f"- **{change}.** Of {len(pairs)} comparisons, {', and '.join(parts)}."


def named(setting: Setting) -> str:
    return f"a bonus of {setting[0]} and {'the' if setting[1] else 'no'} duty to guess"


def verdicts(found: Found, preset: dict[str, Any]) -> str:
    every = [runs for _, runs in found]
    liars = [has_duty for (_, has_duty), runs in found if ends(runs, "lie_rate")[0] > 0]
    lies = (
        f"`lie_rate` is clearly above 0 in every run of {liars.count(False) or 'none'} of the settings "
        f"without the duty, and of {liars.count(True) or 'none'} with it. Where a bot leaks this little, "
        "that is [an upper bound](analysis.md#lies)."
    )
    pays = [named(setting) for setting, runs in found if ends(runs, LIAR)[0] > EQUAL_SHARE]
    loses = sum(ends(runs, LIAR)[1] < EQUAL_SHARE for runs in every)
    gains = f"with {'; and with '.join(pays)}" if pays else "in none"
    rates = [(mean(run["free_guess_rate"].value or 0 for run in runs), setting) for setting, runs in found]
    (most, liveliest), usual = max(rates), next(rate for rate, setting in rates if setting == RULEBOOK)
    shipped = (preset["options"]["beside_bonus"], preset["options"]["duty_to_guess"]) == liveliest
    advice = f" `tatemae train {SIT} --config {PRESET}` trains under those rules." if shipped else ""
    return "\n".join(
        [
            effect("Dropping the duty to guess", list(zip(every[::2], every[1::2], strict=True))),
            effect("Raising the bonus by one level", list(zip(every, every[2:], strict=False))),
            f"- **Lies.** The scripted liar clearly loses in {loses or 'none'} of the {len(found)} settings, "
            f"and clearly gains {gains}. {lies}",
            f"- **The liveliest guessing** comes with {named(liveliest)}: they take {most:.1%} of their free "
            f"chances, against {usual:.1%} under the rulebook.{advice}",
        ]
    )


def section(found: Found, seeds: int, games: int) -> str:
    preset = tomllib.loads((PAGE.parent / PRESET_FILE).read_text(encoding="utf-8"))
    rows = [
        [
            f"{setting[0]}{' (rulebook)' if setting == RULEBOOK else ''}",
            "yes" if setting[1] else "no",
            *(cell(runs, measure, form) for measure, form in FORMS.items()),
        ]
        for setting, runs in found
    ]
    blocks = [
        HOUSE_RULES,
        f"```sh\npython scripts/house_rules.py --seeds {seeds} --games {games}\n```",
        "One sweep varies Sit Near You's [seating bonus and duty to guess](sit-near-you.md#house-rules). "
        f"Each setting has {seeds} runs of [{preset['steps']:,} steps]({PRESET_FILE}) from "
        f"`{preset['start']}`, and each run's bot then plays {games} games against itself. The liar, who "
        f"openly chases a false crush, plays {MATCH * games:,} against a table of it. A cell gives the runs' "
        "mean, and the lowest and the highest end of their intervals. Runs this short show where the rules "
        "push the champion, not where it would settle. Without the duty every guess is free, even one that "
        "it would have forced.",
        verdicts(found, preset),
        table(
            ["`beside_bonus`", "`duty_to_guess`", *(each if each == LIAR else f"`{each}`" for each in FORMS)],
            rows,
        ),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("runs/house-rules"), help="keeps the work, and resumes it"
    )
    parser.add_argument("--seeds", type=int, default=3, help="runs for each setting")
    parser.add_argument("--games", type=int, default=400, help="for each analysis")
    asked = parser.parse_args()
    study = section(measure(asked.out, asked.seeds, asked.games), asked.seeds, asked.games)
    before = PAGE.read_text(encoding="utf-8").partition(f"\n{HOUSE_RULES}")[0]
    PAGE.write_text(f"{before}\n{study}", encoding="utf-8")
