"""What single moves are worth, and why, from play-outs in which only the move differs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tatemae.agents.bot import abilities
from tatemae.agents.opponents.attacker import SURPRISE, Attacker, ExactReader
from tatemae.agents.opponents.exact import Inference, seated
from tatemae.agents.opponents.likelihood import checked_policy, require_policy
from tatemae.agents.registry import BotSource, load
from tatemae.agents.search.values import value_moves
from tatemae.agents.seats import apart
from tatemae.agents.switch import Switch
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.words import counted
from tatemae.eval.reports.blocks import Block, Table, ranged
from tatemae.eval.reports.result import Result, rows_table
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.stats import Interval, Tally, as_interval

MAX_SAMPLES = 100_000


@dataclass(frozen=True)
class MoveValue:
    """A move's win share, or its return under the score reward. `gap` is that less the best move's."""

    move: str
    action: int
    value: float
    interval: Interval
    gap: float
    gap_interval: Interval


class MoveValues(Result, tuple[MoveValue, ...]):
    """A tuple of moves' values, best first."""

    def rows(self) -> list[Row]:
        """Each move's value and gap."""
        return [
            row(measure, value, interval, move=each.move, action=each.action)
            for each in self
            for measure, value, interval in (
                ("value", each.value, each.interval),
                ("gap", each.gap, each.gap_interval),
            )
        ]

    def blocks(self) -> list[Block]:
        """The moves as a table."""
        lines = [
            (
                each.move,
                ranged(each.value, each.interval, "z.3f"),
                ranged(each.gap, each.gap_interval, "+z.3f"),
            )
            for each in self
        ]
        caption = f"{counted(len(self), 'move')}, best first. Ranges are 95% intervals."
        return [Table(["move", "value", "gap to the best"], lines, caption)]


def move_values(
    position: View | Position,
    bot: BotSource | Sequence[BotSource],
    *,
    moves: Sequence[str | int] | str | int | None = None,
    samples: int = 200,
    seed: int = 0,
) -> MoveValues:
    """Value some moves by playing them out, best first.

    Args:
        position: From a view, the secrets are drawn from the exact posterior, in which a bot with no policy
            gives nothing away. From a position they are the true ones, and only what is dealt later is drawn
            anew.
        bot: The bot that then plays every seat, or a list by seat.
        moves: Actions or moves' texts, or just one. By default, every legal one.
        samples: How many worlds each move is played out in.
        seed: Fixes the worlds and the bots' randomness.
    """
    view = _movers_view(position)
    game, keys = view.game, _keys(samples, seed)
    if None in (bots := seated(bot, game)):
        raise InputError("every seat needs a bot to play the game on")
    players = {id(each): apart(each) for each in bots}  # one that remembers must not see every seat's secrets
    bots = [players[id(each)] for each in bots]
    moves = [moves] if isinstance(moves, str | int | np.integer) else moves
    actions = np.array(view.legal_actions if moves is None else [view.action(move) for move in moves])
    if not len(actions):
        raise InputError("moves must hold at least one move")
    if isinstance(position, Position):
        worlds = copy_records(position._states, np.zeros(len(keys), np.int64))
        worlds["key"] = keys
    else:
        readable = [each if abilities(each).policy else None for each in bots]
        worlds = Inference(game, readable, seed=seed, floor=SURPRISE).sample(view, keys)
    results = value_moves(game, worlds, keys, view.seat, actions, bots)
    ranked, span = np.argsort(-results.mean(0), kind="stable"), _span(results)
    values = Tally.of(results, np.ones(1))
    ends = values.share_interval() if game.reward == "win" else values.mean_interval(span=span)
    return MoveValues(
        MoveValue(
            view.move(actions[at]),
            int(actions[at]),
            float(values.mean[at]),
            as_interval(ends[at]),
            *_gain(results[:, at] - results[:, ranked[0]], span, actions[at] == actions[ranked[0]]),
        )
        for at in ranked
    )


@dataclass(frozen=True, repr=False)
class Motive(Result):
    """What `move` gains over the move played `instead`, in two parts that add up to the whole gain.

    `merit` is the gain if rivals inferred nothing from either move, and `signal` is what their inference
    adds. A bluff is clearly worse on its merits, and has a signal that clearly pays.
    """

    move: str
    instead: str
    merit: float
    merit_interval: Interval
    signal: float
    signal_interval: Interval
    is_bluff: bool

    def rows(self) -> list[Row]:
        """The merit and the signal."""
        labels = {"move": self.move, "instead": self.instead, "is_bluff": self.is_bluff}
        return [
            row("merit", self.merit, self.merit_interval, **labels),
            row("signal", self.signal, self.signal_interval, **labels),
        ]

    def blocks(self) -> list[Block]:
        """The verdict, and the two parts as a table."""
        verdict = "a bluff" if self.is_bluff else "not clearly a bluff"
        parts = [
            row("merit", self.merit, self.merit_interval),
            row("signal", self.signal, self.signal_interval),
        ]
        return [f'"{self.move}" in place of "{self.instead}" is {verdict}.', rows_table(parts, form="+z.3f")]


def merit_and_signal(
    view: View,
    move: str | int,
    bot: BotSource,
    *,
    instead: str | int | None = None,
    samples: int = 200,
    seed: int = 0,
) -> Motive:
    """Why a move pays at a table of `bot`, whose rivals know its policy and read it exactly.

    It and its alternative are played out twice in the same worlds: before rivals who take the move as
    evidence, and before rivals who are deaf to it.

    Args:
        view: The view of the seat to move.
        move: An action or a move's text.
        bot: A bot with `policy`, which plays every seat.
        instead: The alternative. By default, the policy's likeliest other move.
        samples: How many worlds each move is played out in.
        seed: Fixes the worlds and the bots' randomness.
    """
    view = _movers_view(view)
    game, keys, player = view.game, _keys(samples, seed), apart(load(bot, view.game.id))
    require_policy(player, "a move's signal")
    action = view.action(move)
    if instead is None:
        if len(view.legal_actions) == 1:
            raise InputError(f'"{view.move(action)}" is the only legal move, so it has no alternative')
        chances = checked_policy(player, view._views)[0]
        instead = max((each for each in view.legal_actions if each != action), key=chances.__getitem__)
    actions = np.array([action, view.action(instead)])
    worlds = Inference(game, [player] * game.players, seed=seed, floor=SURPRISE).sample(view, keys)

    def epoch(views: Views) -> Array:
        return game.secrets.epoch(views._data, np.full(len(views), view.seat))

    def results(muted: int | None) -> Array:
        # The rivals read the table for as long as the mover hides what it hides now.
        reader = Attacker(player, ExactReader(player, SURPRISE, muted), player)
        audience = Switch(lambda views: epoch(views) == epoch(view._views), reader, player)
        bots = [player if seat == view.seat else audience for seat in range(game.players)]
        return value_moves(game, worlds, keys, view.seat, actions, bots)

    heard, unheard = both = np.array([results(None), results(len(unwind(game, stand_ins(view._views)).slot))])
    merit, signal = (
        _gain(each @ [1, -1], _span(both), actions[0] == actions[1]) for each in (unheard, heard - unheard)
    )
    return Motive(view.move(action), view.move(actions[1]), *merit, *signal, merit[1][1] < 0 < signal[1][0])


def _movers_view(position: View | Position) -> View:
    if not isinstance(position, View | Position):
        raise InputError(f"moves are valued in a view or a position, not in a {type(position).__name__}")
    if position.player is None:
        raise InputError("nobody is to move, so there is no move to value")
    view = position.view(position.player) if isinstance(position, Position) else position
    if view.seat != view.player:
        raise InputError(f"this is player_{view.seat}'s view, and it is player_{view.player}'s turn")
    return view


def _keys(samples: int, seed: int) -> Array:
    return derive(whole_number("seed", seed, 0), np.arange(whole_number("samples", samples, 2, MAX_SAMPLES)))


def _span(results: Array) -> float:
    """How far one rare turn of events could move a result: by a whole win, or as far as any has moved."""
    return max(float(np.ptp(results)), 1.0)


def _gain(differences: Array, span: float, same_move: bool) -> tuple[float, Interval]:
    """A mean and its interval. A move gains exactly nothing over itself."""
    tally = Tally.of(differences, np.ones(1))
    return float(tally.mean), (0.0, 0.0) if same_move else as_interval(tally.mean_interval(span=span))
