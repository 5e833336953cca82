"""A view's public history as a row of events: deals, placements, guesses and bets.

The events are replayed on a *public state*, in which a crush is NONE until it is shown, and hands are unused.
"""

from typing import Any

from tatemae.envs.builtin.sit_near_you.recall import recall_chance, recall_move
from tatemae.envs.builtin.sit_near_you.rules import apply, apply_chance, named_player, start
from tatemae.envs.builtin.sit_near_you.state import BET, CLUBS, DEAL, SQUARES, YEARS, Deal, State
from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.dice import mix
from tatemae.envs.engine.state import NONE, Array

MOST_EVENTS = YEARS * (1 + 3 * SQUARES)


@lean_kernel
def hash_histories(views: Array, salt: int, hashes: Array, lengths: Array) -> None:
    """`hashes[row, n]` stands for the view's first `n` events, of which it has `lengths[row]`."""
    for row in range(len(views)):
        view, own, length = views[row], hashes[row], 0
        own[0] = _hash_rules(view, salt)
        for year in range(view.year + 1):
            key = mix(mix(own[length], view.first[year]), view.centre[year] + 1)
            for club in range(CLUBS):
                key = mix(key, view.removed[year, club])
            length += 1
            own[length] = key
            for turn in range(SQUARES):
                length = _hash_turn(view, year, turn, own, length)
            if view.shown[year, 0] != NONE:
                for seat in range(view.players):
                    own[length] = mix(own[length], view.shown[year, seat])
        lengths[row] = length


@kernel
def _hash_rules(view: State, salt: int) -> Any:
    rules, key = view.options, mix(salt, view.players)
    for number in (rules.years, rules.diagonal_bonus, rules.far_penalty, rules.duty_to_guess):
        key = mix(key, number)
    for year in range(YEARS):
        key = mix(mix(key, rules.beside_bonus[year]), rules.new_chips[year])
    return key


@kernel
def _hash_turn(view: State, year: int, turn: int, hashes: Array, length: int) -> int:
    for happened, event in (
        (view.turn_card[year, turn], view.turn_card[year, turn] * SQUARES + view.turn_square[year, turn]),
        (
            view.turn_offset[year, turn],
            view.turn_offset[year, turn] * 2 * CLUBS + view.turn_club[year, turn] + 1,
        ),
        (view.turn_bet[year, turn], view.turn_bet[year, turn] * 2 + (view.turn_winnings[year, turn] < 0)),
    ):
        if happened != NONE:
            hashes[length + 1] = mix(hashes[length], event)
            length += 1
    return length


@lean_kernel
def begin(states: Array) -> None:
    """Blank states that have their players and options become those before any event."""
    for row in range(len(states)):
        start(states[row], 0)


@lean_kernel
def next_actions(views: Array, states: Array, actions: Array) -> None:
    """The action that followed each public state in its view's history, or NONE for a deal."""
    for row in range(len(views)):
        actions[row] = NONE if states[row].phase == DEAL else recall_move(views[row], states[row])


@kernel
def replay(view: State, state: State, action: int, deal: Deal) -> None:
    """Take a public state through the view's next event. Its viewer is then the player to move."""
    if state.phase == DEAL:
        recall_chance(view, state, 0, deal)
        deal.crushes[:] = NONE
        apply_chance(state, 0, deal)
    else:
        year, turn = state.year, state.turn
        if state.phase == BET and view.turn_winnings[year, turn] >= 0:
            state.crush[named_player(state)] = state.turn_club[year, turn]
        if _ends_year(view, state):
            for seat in range(state.players):
                state.crush[seat] = view.shown[year, seat]
        apply(state, 0, action)
    state.seat = state.player


@kernel
def _ends_year(view: State, state: State) -> bool:
    """Whether the next move is the last of a year."""
    year, turn = state.year, state.turn
    if view.shown[year, 0] == NONE or (turn + 1 < SQUARES and view.turn_card[year, turn + 1] != NONE):
        return False
    decisions = 1 + (view.turn_offset[year, turn] != NONE) + (view.turn_bet[year, turn] != NONE)
    return bool(state.phase == decisions - 1)
