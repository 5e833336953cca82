"""Reading Sasanqua's draws and picks back from its log, and supposing other hands."""

import numpy as np

from tatemae.envs.builtin.sasanqua.rules import drawer, total
from tatemae.envs.builtin.sasanqua.secrets import surprises
from tatemae.envs.builtin.sasanqua.state import DRAW_SIZE, Outcome, Setup, State
from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.secrets import Hands, Secrets
from tatemae.envs.engine.state import NONE, Array


@kernel
def recall_chance(later: State, state: State, setup: Setup, outcome: Outcome) -> bool:
    """A hand is played out before the next is drawn, so the picks tell what each draw was."""
    if not state.dealt:
        for place in range(setup.supply_size):
            outcome.supply[place] = later.supply[place]
        return later.dealt > 0
    seat = drawer(state)
    for card in range(setup.actions):
        outcome.hand[card] = later.hand[seat, card] if later.drawn_at[seat] == state.rounds else 0
    size = min(DRAW_SIZE, total(state.owned[seat], setup.actions))
    for round_ in range(state.rounds, min(state.rounds + size, later.rounds)):
        outcome.hand[later.picks[round_ * state.players + seat]] += 1
    return bool(later.drawn_at[seat] >= state.rounds)


@kernel
def recall_move(later: State, state: State) -> int:
    if state.rounds < later.rounds:
        return int(later.picks[state.rounds * state.players + state.player])
    return int(later.pick[state.player])


@lean_kernel
def _count_surprises(states: Array, out: Array) -> None:
    for row in range(len(states)):
        for seat in range(out.shape[1]):
            for card in range(out.shape[2]):
                out[row, seat, card] = surprises(states[row], seat, card)


class SasanquaSecrets(Secrets):
    shared_pile = False

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.cards = tuple(game.move_text(None, card).removeprefix("play ") for card in range(game.actions))

    def hands(self, states: Array) -> Hands:
        players, cards = self.game.players, len(self.cards)
        known, unplayed = (states[field][:, :players, :cards] for field in ("known", "unplayed"))
        played = np.empty(known.shape, np.int8)
        _count_surprises(states, played)
        return Hands(known, states["hand_size"][:, :players] - known.sum(2), unplayed - known, played)

    def epoch(self, states: Array, seats: Array) -> Array:
        return np.asarray(states["drawn_at"][np.arange(len(states)), seats], np.int64)

    def reopen(self, states: Array) -> None:
        states["pick"] = NONE
        states["player"] = np.minimum(states["player"], 0)
