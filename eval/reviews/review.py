"""A look back at each seat's game: what its moves gave away, and which decisions cost it most."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.opponents.likelihood import checked_policy, require_policy
from tatemae.agents.registry import BotSource, champions, load, pinned
from tatemae.agents.search.values import critic_for, sample_worlds, value_moves
from tatemae.agents.seats import apart
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.notes import collecting, note, noted
from tatemae.envs.records.history import history
from tatemae.envs.records.reading import MADE_UP, made_up_decisions, parse_record, play_through
from tatemae.envs.records.typed import Seats
from tatemae.envs.words import without_path
from tatemae.eval.reviews.result import REVIEW, REVIEW_FORMAT, Json, Review, SeatReview

COSTLIEST = 3
WORLDS_TO_CHOOSE, WORLDS_TO_MEASURE = 48, 128  # for each decision
LEAST_COST = 0.015  # of a win. A smaller one could vanish when both chances are shown in whole percents.


@collecting()
def review(
    record: Mapping[str, Any], seat: int | str | None = None, *, bot: BotSource | None = None
) -> Review:
    """What each player's moves gave away in a finished game, and up to three decisions that cost them most.

    Args:
        record: A record, as `read_records` or `from_notation` gives it.
        seat: One player, by name or by number. By default, every player.
        bot: A bot with `policy`, whose moves and estimates are the standard. By default, the champion.
    """
    parsed, game = parse_record(record)
    movers = []
    for end in play_through(parsed, game):
        movers.append(end.player)
    if end.winners is None:
        raise InputError("the review comes when the game is over, and this record is unfinished")
    seats, chosen = Seats(game, parsed.names), list(range(game.players))
    if seat is not None:
        chosen = [whole_number("the seat", seats.number(seat), 0, game.players - 1)]
    if bot is None and not champions(game.id):
        raise InputError(f"{game.title} has no champion: name a bot to review it by")
    source = pinned("champion", game.id) if bot is None else bot
    require_policy(adviser := apart(load(source, game.id)), "a review")
    if made_up := made_up_decisions(parsed.notes):
        note(f"{MADE_UP} The decisions made with them are not judged.")
    events_before = [at for at, mover in enumerate(movers) if mover is not None]
    reviews = tuple(review_seat(end.view(each), events_before, adviser, made_up) for each in chosen)
    name = without_path(str(source)) if isinstance(source, str | os.PathLike) else "the bot"
    return Review(REVIEW_FORMAT, game.id, name, tuple(seats.labels), reviews, noted(), game.notice)


def review_seat(
    last: View, events_before: Sequence[int], adviser: Bot, made_up: Collection[int]
) -> SeatReview:
    """It is worked out from the seat's last view alone, so it can be shown to a guest.

    `events_before` has an entry for each decision of the game. Those in `made_up` are not judged.
    """
    if not len(past := history(last)):
        return SeatReview(last.seat, [], [])
    part, before = REVIEW.of(last.game.id), np.array(events_before)
    real = np.flatnonzero([decision not in made_up for decision in past.decision.tolist()])
    judged = past.views.select(real), past.actions[real], before[past.decision[real]]
    return SeatReview(
        last.seat,
        _costliest(adviser, *judged) if len(real) else [],
        part.given_away(last, before, adviser) if part else [],
    )


def _costliest(adviser: Bot, views: Views, played: Array, at: Array) -> list[Json]:
    """The decisions at which the adviser's likeliest move would have done most for the chance of winning."""
    moves = np.stack([played, checked_policy(adviser, views).argmax(1)], 1)
    if not len(rows := np.flatnonzero(moves[:, 0] != moves[:, 1])):
        return []
    own, advised = _chances(adviser, views.select(rows), moves[rows], WORLDS_TO_CHOOSE).T
    # The largest of many noisy figures are flattered, so those chosen are measured again in other worlds.
    rows = rows[np.argsort(own - advised)[:COSTLIEST]]
    own, advised = _chances(adviser, views.select(rows), moves[rows], WORLDS_TO_MEASURE).T
    part = REVIEW.of(views.game.id)
    return [
        {
            "at": int(at[row]),
            "when": part and part.when(views[row]),
            "move": views[row].move(moves[row, 0]),
            "instead": views[row].move(moves[row, 1]),
            "chance": round(float(chance), 3),
            "chance_instead": round(float(chance + cost), 3),
        }
        for cost, chance, row in sorted(zip(advised - own, own, rows.tolist(), strict=True), reverse=True)
        if cost > LEAST_COST
    ]


def _chances(adviser: Bot, views: Views, moves: Array, samples: int) -> Array:
    """`[views, moves]`: the chance to win, by the adviser's estimate once it has played on for a turn.

    Each number of `samples` has worlds of its own.
    """
    game, seat = make_game(**views.game.spec() | {"reward": "win"}), int(views.seat[0])
    keys = derive(samples, np.arange(len(views) * samples))
    worlds = sample_worlds(views, keys.reshape(-1, samples), _beliefs(adviser, views))
    bots, critic = [adviser] * game.players, critic_for(adviser, game)
    values = value_moves(game, worlds, keys, seat, moves.repeat(samples, 0), bots, critic)
    return np.asarray(values.reshape(len(views), samples, -1).mean(1))


def _beliefs(adviser: Bot, views: Views) -> Array | None:
    """The adviser's beliefs, if it has any, held to what the seat knows for certain."""
    if not ((secrets := views.game.secrets).names and abilities(adviser).beliefs):
        return None
    weights = (adviser.beliefs(views) + 1e-6) * secrets.allowed(views._data)
    own = secrets.secret_of(views._data, views.seat)
    weights[np.arange(len(views)), views.seat] = np.eye(len(secrets.names))[own]
    return np.asarray(weights)
