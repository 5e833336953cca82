"""Playing games again from their own logs. `specialise` makes one copy of this module for each game."""

from typing import TYPE_CHECKING, Any, Protocol, cast

from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.compile.memory import put_record
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array


class Recall(Protocol):
    """A module that reads the log of `later`, a full state that the game in `state` went on to reach.

    It is optional, and only for speed: without it, the past is replayed from `Game.events`.
    """

    def recall_chance(self, later: Any, state: Any, setup: Any, outcome: Any) -> bool:
        """Write the pending chance event into `outcome`, or return False if it has yet to happen.

        Args:
            later: A later state of the same game.
            state: The game so far, which waits for a chance event.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            outcome: A record of the game's `outcome_type`.
        """

    def recall_move(self, later: Any, state: Any) -> int:
        """The action of the seat to move, or NONE if it has yet to choose.

        Args:
            later: A later state of the same game.
            state: The game so far.
        """


if TYPE_CHECKING:
    from tatemae.envs.engine.rules import Rules

    rules, recall = cast(Rules, None), cast(Recall, None)


@lean_kernel
def unwind(
    laters: Array, tables: Array, scratch: Array, work: Array, slots: Array, states: Array, actions: Array
) -> int:
    """Count the decisions that led to each state, and write as many of them as there is room for."""
    setup, outcome, count = tables[0], scratch[0].outcome, 0
    for slot in range(len(laters)):
        work[0] = setup.fresh_state
        later, state = laters[slot], work[0]
        state.key = later.key
        while state.player != OVER:
            if state.player == CHANCE:
                if not recall.recall_chance(later, state, setup, outcome):
                    break
                rules.apply_chance(state, setup, outcome)
                continue
            action = recall.recall_move(later, state)
            if action == NONE:
                break
            if count < len(states):
                slots[count], actions[count] = slot, action
                put_record(states, count, state)
            count += 1
            rules.apply(state, setup, action)
    return count


@lean_kernel
def apply_each(states: Array, tables: Array, actions: Array) -> None:
    """Play one legal action in each state, and leave any chance event pending."""
    for row in range(len(states)):
        rules.apply(states[row], tables[0], actions[row])
