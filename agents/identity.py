"""Showing that a bot is the one that some stored work was made with.

No hash sees all that a user's bot depends on, and no sample of positions shows a change in a rare one. So an
identity holds both: digests of what the bot is made of, and its moves in some fixed positions.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

from tatemae.agents.bot import (
    Bot,
    RandomBot,
    ScriptedBot,
    abilities,
    as_bot,
    draw_actions,
    members,
    runs_users_code,
)
from tatemae.agents.contents import contents
from tatemae.agents.copying import Copies
from tatemae.agents.costs import costly_members
from tatemae.agents.guard import ask, consult, seeded_globals
from tatemae.agents.play import play
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, printable

FORMAT = 1
POSITIONS = 48  # a search takes about a second for them
PROBE_SEED = 0x1DE47177  # so that the deals are not those of any usual run
TRIES = 12  # for a bot that draws from a generator of its own, to find the positions in which it does not

# `format`; `contents`, digests by name; and `moves`. None stands for what varies by itself.
Identity = dict[str, Any]

_new_seeds = count(PROBE_SEED + 2)  # of positions that no bot in this process has met


def identify(bot: Bot, game: Game, *, probe: bool = True, time_limit: float | None = None) -> Identity:
    """What to store beside work that depends on the bot. Take it before the bot plays.

    The positions are put to a copy, so the bot is left as it was. A bot whose answers are paid for is never
    asked. Nor is a user's bot without `probe`, which is for a caller that replays stored games itself.
    """
    bot = as_bot(bot)
    before = contents(bot)
    foreign = runs_users_code(bot)
    if abilities(bot).costly or (foreign and not probe):
        return {"format": FORMAT, "contents": before, "moves": []}
    views, copies = _positions(game, PROBE_SEED), _copier(bot)
    tries, after = [_moves(copy := copies(), views, time_limit)], before
    if foreign:
        tries.append(_moves(copies(), views, time_limit))
        if (tries[0] == tries[1]).all():
            before = contents(copy)  # it now holds whatever it loads on its first move
        else:
            tries += [_moves(copies(), views, time_limit) for _ in range(TRIES - 2)]
        _moves(copy, _positions(game, PROBE_SEED + 1), time_limit)
        after = contents(copy)  # what playing goes on changing is a memory or a log
    return {
        "format": FORMAT,
        "contents": {
            name: own if before.get(name) == after.get(name) else None
            for name, own in (after | before).items()
        },
        "moves": [int(own[0]) if (own == own[0]).all() else None for own in np.transpose(tries)],
    }


def changed(stored: Any, now: Identity) -> str:
    """What shows that the bot is another, in words such as "its weights have changed", or else nothing."""
    form = {"format": int, "contents": dict, "moves": list}
    if not isinstance(stored, dict) or any(type(stored.get(key)) is not kind for key, kind in form.items()):
        return "what was stored of it is missing or damaged"
    if stored["format"] != FORMAT:
        return "another version of Tatemae stored it"
    for name in now["contents"] | stored["contents"]:
        old, new = stored["contents"].get(name, ""), now["contents"].get(name, "")
        if old != new and None not in (old, new):
            return f"its {printable(name, 200)} {'have' if name == 'weights' else 'has'} changed"
    pairs = list(zip(stored["moves"], now["moves"], strict=False))
    now_varying = sum((old is None) != (new is None) for old, new in pairs)
    if any(old != new for old, new in pairs if None not in (old, new)) or now_varying > len(pairs) / 2:
        return "it plays other moves"
    return ""


def shares_memory(bot: Bot, game: Game, time_limit: float | None = None) -> bool:
    """Whether a bot's copies may learn what each other has seen, as through a global variable.

    A copy is put to some positions, to see whether that changes the bot. A costly one gets no such trial.
    """
    paid = any(abilities(member).remembers for member in costly_members(bot))
    if not (abilities(bot).remembers and (paid or runs_users_code(bot))):
        return False
    if abilities(bot).costly:
        return True
    copy = _copier(bot)()

    def after_play() -> dict[str, str]:
        _moves(copy, _positions(game, next(_new_seeds)), time_limit)
        return contents(bot)

    return after_play() != after_play()  # what only its first move changes has been loaded, not learnt


def short_hash(bot: Bot) -> str:
    """One short name for all that the bot is made of."""
    scripts: list[Any] = [each._script for each in members(bot) if isinstance(each, ScriptedBot)]
    kinds = [f"{kind.__module__}.{kind.__name__}" for kind in (*map(type, members(bot)), *scripts)]
    return hashlib.sha256(repr((kinds, sorted(contents(bot).items()))).encode()).hexdigest()[:12]


def _copier(bot: Bot) -> Callable[[], Bot]:
    try:
        return Copies(bot, private=True)
    except InputError:  # such a bot can play only as it is, so it is asked as it is
        return lambda: bot


def _positions(game: Game, seed: int) -> Views:
    """From all stages of random games. Each is of its own deal, so none gives away another's secrets."""
    deals, bots = np.arange(POSITIONS), [RandomBot()]
    stops = derive(seed, deals) % play(game, bots, deals, seed).decisions.astype(np.uint64)
    return play(game, bots, deals, seed, until=lambda _, decisions: decisions >= stops).views()


def _moves(bot: Bot, views: Views, time_limit: float | None) -> Array:
    """What it chooses, and then what is drawn from its policy if it has one. A fault is NONE."""
    keys = derive(PROBE_SEED, np.arange(len(views)))
    with seeded_globals(PROBE_SEED):
        chosen, drawn = ask(bot, views, keys, time_limit)[0], np.full(len(views), NONE)
        if not abilities(bot).policy:
            return chosen
        with suppress(InputError):
            chances = consult(bot, "policy", views, name="", time_limit=time_limit)
            if chances.shape == views.action_mask.shape:
                draw_actions(np.ascontiguousarray(chances), derive(keys, 1), drawn)
    return np.concatenate([chosen, drawn])
