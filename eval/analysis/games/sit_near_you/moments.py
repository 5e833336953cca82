"""The most telling bluffs and reads."""

import numpy as np

from tatemae.envs.builtin.sit_near_you.notation import SQUARE_NAMES
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES, OWN_SEAT, SQUARES
from tatemae.envs.engine.state import NONE, Array
from tatemae.eval.analysis.games.sit_near_you.bluffs import Bluffs
from tatemae.eval.analysis.games.sit_near_you.turns import Turns
from tatemae.eval.analysis.lab import Board, Cell, Highlights


def best_bluffs(bluffs: Bluffs) -> Highlights:
    """Bluffs that a rival fell for, by the chips paid and the bits by which the observer was misled.

    A last placement is never shown, as its card was not a choice.
    """
    turns, rows = bluffs.turns, bluffs.row
    before, after = (belief[turns.is_crush][rows] for belief in (bluffs.before, bluffs.after))
    misled = np.where(bluffs.is_guess, 1, np.log2(before / after) * ~turns.last[rows])

    def tell(move: int) -> tuple[str, Board]:
        row, answer = rows[move], bluffs.answer[move]
        card, square = turns.card[row], SQUARE_NAMES[turns.square[row]]
        placement = "sits down" if card == OWN_SEAT else f"places {CLUB_NAMES[card]}"
        deed = (
            f"names that very club for seat {turns.target[row]}"
            if bluffs.is_guess[move]
            else f"{placement} on {square}, and the naive "
            f"observer's belief in the truth falls from {before[move]:.0%} to {after[move]:.0%}"
        )
        story = (
            f"{_when(turns, row)} seat {turns.seat[row]}, whose crush is {CLUB_NAMES[turns.crush[row]]}, "
            f"{deed}. Seat {turns.seat[answer]} later names {CLUB_NAMES[turns.named[answer]]} for them, "
            f"and pays {bluffs.paid[move]}."
        )
        return story, _board(turns, row, turns.seat[row], turns.square[row])

    return Highlights(
        turns.decision[rows] + 2 * bluffs.is_guess, turns.seat[rows], misled * np.sqrt(bluffs.paid), tell
    )


def best_reads(turns: Turns, rules: Array) -> Highlights:
    """Right guesses that were not forced, by the chips won and how unlikely the rules made them."""
    rows = np.flatnonzero(turns.right & ~turns.forced)
    chances = rules[rows, turns.target[rows], turns.named[rows]]

    def tell(read: int) -> tuple[str, Board]:
        row = rows[read]
        story = (
            f"{_when(turns, row)} seat {turns.seat[row]} names {CLUB_NAMES[turns.named[row]]} for seat "
            f"{turns.target[row]}, which the rules alone put at {chances[read]:.0%}. They bet "
            f"{turns.bet[row]} of their {turns.chips[row]} chips, and win {turns.winnings[row]}."
        )
        return story, _board(turns, row, turns.target[row], NONE)

    return Highlights(
        turns.decision[rows] + 2, turns.seat[rows], -np.log2(chances) * turns.winnings[rows], tell
    )


def _when(turns: Turns, row: int) -> str:
    return f"In year {turns.year[row] + 1}, on their turn {turns.own_turn[row] + 1},"


def _board(turns: Turns, row: int, subject: int, move: int) -> Board:
    """The classroom after the placement, with the subject's seat and crush marked."""
    state = turns.placed[row]
    cells = [Cell("")] * SQUARES
    for square in range(SQUARES):
        for club in np.flatnonzero(state.club_squares >> square & 1):
            cells[square] = Cell(CLUB_NAMES[club], "key" if club == state.crush[subject] else "other")
        for seat in np.flatnonzero(state.seat_square == square):
            cells[square] = Cell(f"seat {seat}", "key" if seat == subject else "other")
    if move != NONE:
        cells[move] = Cell(cells[move].text, "move")
    return tuple(tuple(cells[start : start + 5]) for start in range(0, SQUARES, 5))
