"""The price of secrecy in Sit Near You: train at several charges on leaks, and measure and plot each bot.

It prints a Markdown table. The same command resumes, and does not measure a finished charge again.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tatemae.envs.files import write_atomically
from tatemae.eval import match
from tatemae.eval.analysis import analyze
from tatemae.train import exploit, train
from tatemae.train.config import load_config

GAME, PLAYERS, SEED = "sit_near_you", 4, 1
COLUMNS = {  # each has a title, and a format
    "bits": ("Bits leaked", "{:.2f}"),
    "worth": ("The seat's worth, in chips", "{:.2f}"),
    "share": ("Win share against champion-1", "{:.1%}"),
    "attack": ("The attacker's win share", "{:.1%}"),
}
Row = dict[str, Any]  # the charge, the strongest attack's name, and (value, low, high) for each of COLUMNS


def measure(charge: float, options: argparse.Namespace) -> Row:
    preset, folder = load_config("champion-2", GAME), options.out / f"charge-{charge:g}"
    # A short run keeps to the hunches and staged openings of the preset's first half.
    ppo = preset.ppo.model_copy(update={"leak_charge": (charge,), "exploration": preset.ppo.exploration[:1]})
    league = preset.league.model_copy(update={"staged_starts": preset.league.staged_starts[:1]})
    preset = preset.model_copy(update={"ppo": ppo, "league": league})
    bot = str(train(GAME, folder, players=PLAYERS, steps=options.steps, config=preset, device=options.device))
    common: dict[str, Any] = {"players": PLAYERS, "seed": SEED}
    analysis = analyze(
        GAME, [bot], games=options.analysed, exact_games=options.analysed, placebo=False, **common
    )
    bits, worth = (analysis.bots[0][name] for name in ("exact_leak_bits", "seating_bonus"))
    played = match(GAME, bot, "champion-1", games=options.games, **common)
    attack = exploit(
        GAME,
        bot,
        attack="all" if options.attack_steps else "read",
        steps=options.attack_steps or None,
        start="bot",
        games=options.attack_games,
        device=options.device,
        **common,
    )
    assert bits.interval and worth.interval
    return {
        "charge": charge,
        "by": attack.attack,
        "bits": (bits.value, *bits.interval),
        "worth": (worth.value, *worth.interval),
        "share": (played.win_share, *played.interval),
        "attack": (attack.win_share, *attack.interval),
    }


def table(rows: list[Row]) -> str:
    lines = [["Charge", *(title for title, _ in COLUMNS.values()), "Attack"], ["---"] * (len(COLUMNS) + 2)]
    for row in rows:
        cells = ["{} ({} to {})".format(*map(form.format, row[key])) for key, (_, form) in COLUMNS.items()]
        lines.append([f"{row['charge']:g}", *cells, f"`{row['by']}`"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plot(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(10.5, 3.3), layout="constrained")
    bits = [row["bits"][0] for row in rows]
    for axes, key in zip(figure.subplots(1, 3), ("worth", "share", "attack"), strict=True):
        title, form = COLUMNS[key]
        values = [row[key][0] for row in rows]
        errors = [[abs(row[key][end] - row[key][0]) for row in rows] for end in (1, 2)]
        axes.errorbar(bits, values, errors, marker="o", capsize=3)
        for row, at in zip(rows, zip(bits, values, strict=True), strict=True):
            axes.annotate(
                f"{row['charge']:g}",
                at,
                xytext=(8, -20),
                textcoords="offset points",
                backgroundcolor="white",
                zorder=1,
            )
        if "%" in form:
            axes.axhline(1 / PLAYERS, color="grey", linestyle=":", label="an equal share")
            axes.yaxis.set_major_formatter("{x:.0%}")
            axes.legend(frameon=False)
        axes.set(title=title, xlabel="Bits leaked (each point shows its charge)", xlim=(0, 1.15 * max(bits)))
        axes.margins(y=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/secrecy"))
    parser.add_argument("--charges", type=float, nargs="+", default=[0, 0.15, 0.6, 2.4])
    parser.add_argument("--steps", type=int, default=800_000, help="of training, for each charge")
    parser.add_argument("--analysed", type=int, default=60, help="games of self-play, for bits and worth")
    parser.add_argument("--games", type=int, default=2000, help="against champion-1")
    parser.add_argument("--attack-games", type=int, default=1000)
    parser.add_argument("--attack-steps", type=int, default=0, help="with 0, only the exact reader attacks")
    parser.add_argument("--device", default="cpu")
    options, rows = parser.parse_args(), []
    settings = {key: value for key, value in vars(options).items() if key not in ("out", "charges")}
    for charge in sorted(options.charges):
        file = options.out / f"charge-{charge:g}.json"
        if not file.exists() or json.loads(file.read_bytes())["settings"] != settings:
            write_atomically(file, json.dumps(measure(charge, options) | {"settings": settings}))
        rows.append(json.loads(file.read_bytes()))
    print(table(rows))
    plot(rows, options.out / "secrecy.png")
    print(f"\nThe plot is {options.out / 'secrecy.png'}")


if __name__ == "__main__":
    main()
