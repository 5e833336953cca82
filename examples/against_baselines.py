"""A table of a bot's results against the baselines: python against_baselines.py [GAME] [BOT]"""

import argparse

import rich
from rich.table import Table
from rich.text import Text

from tatemae.eval import match

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="sit_near_you")
parser.add_argument("bot", nargs="?", default="timid")
arguments = parser.parse_args()

table = Table("one seat", "three rivals", "win share", "95% interval", "games")
table.caption = "An equal share is 25%."
for field in ("random", "heuristic"):
    for bot in (arguments.bot, "heuristic", "champion"):
        if bot != field:
            result = match(arguments.game, bot, field, players=4, games=1000, seed=1)
            interval = "{:.1%} to {:.1%}".format(*result.interval)
            table.add_row(Text(bot), field, f"{result.win_share:.1%}", interval, f"{result.games:,}")
    table.add_section()
rich.print(table)
if result.notice:
    print(result.notice)
