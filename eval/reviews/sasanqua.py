"""How far a player's picks could be foreseen in Sasanqua, round by round."""

from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.opponents.attacker import SURPRISE
from tatemae.agents.opponents.exact import Inference
from tatemae.envs.builtin.sasanqua.state import TAKE
from tatemae.envs.builtin.sasanqua.view import SasanquaView
from tatemae.envs.engine.state import Array
from tatemae.envs.records.history import history
from tatemae.eval.reports.blocks import Block, Table
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reviews.result import Json, whole_percent

EASY = 0.5  # the onlooker's chance for a pick that is easy to foresee

METHOD = (
    "The onlooker's figure is the chance that it gave the pick. It counts the player's cards, and expects "
    "them to play as the bot does."
)
_VERDICTS = {"known": "known to be the only choice", "easy": "easy to foresee", "hard": "hard to foresee"}


def when(view: SasanquaView) -> dict[str, int]:
    return {"round": int(view._state.rounds) + 1}


def given_away(last: SasanquaView, events_before: Array, adviser: Bot) -> list[Json]:
    """For each of the seat's picks, its chance to an onlooker who takes the seat to play as the adviser does.

    Takes count as one pick, as they all do the same. `open_hand` says that the whole hand was known.
    """
    seat, past, game = last.seat, history(last), last.game
    bots = [adviser if other == seat else None for other in range(last.players)]
    expected = Inference(game, bots, spectator=True, floor=SURPRISE).posterior(past.views).picks[:, seat]
    takes = game.tables["kind"][0, : game.actions] == TAKE
    alike = np.eye(game.actions, dtype=np.bool_) | (takes[:, None] & takes)
    found = []
    for number, action in enumerate(past.actions[: last._state.rounds].tolist()):
        view = cast(SasanquaView, past.views[number])
        chance, open_hand = round(float(expected[number] @ alike[action]), 3), view.known[seat] == view.hand
        forced = open_hand and alike[action, view.legal_actions].all()
        found.append(
            {
                "at": int(events_before[past.decision[number]]) - seat + last.players,
                "round": number + 1,
                "move": view.move(action),
                "chance": chance,
                "open_hand": open_hand,
                "verdict": "known" if forced else "easy" if chance >= EASY else "hard",
            }
        )
    return found


def blocks(told: list[Json], name: str, spoken: Callable[[str], str]) -> Iterator[Block]:
    lines = [
        [
            str(pick["round"]),
            pick["move"],
            whole_percent(pick["chance"]),
            _VERDICTS[pick["verdict"]],
            "known" if pick["open_hand"] else "",
        ]
        for pick in told
    ]
    yield Table(["round", "move", "onlooker", "verdict", "hand"], lines, f"{name}: what the picks gave away")


def rows(told: list[Json]) -> Iterator[Row]:
    return (row("foreseen", pick["chance"], round=pick["round"], move=pick["move"]) for pick in told)
