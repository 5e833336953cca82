"""How each player has played so far, found by replaying the game's public log.

A hand shows itself as it is played, so each pick can be set beside the cards that were held back.
"""

from tatemae.agents.games.sasanqua.features import POINT
from tatemae.envs.builtin.sasanqua.rules import is_withered, move_cards, refill, start, take, total
from tatemae.envs.builtin.sasanqua.state import CELLS, DRAW_SIZE, FRONT, TAKE, Setup, State
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.state import NONE, Array

# Of the times that two held cards would have left different hauls: how often the better one was picked,
# and how often the worse, for two shifts or swaps and then for a take and another card.
GREEDY, PATIENT, SEIZED, DELAYED = range(4)
GREED = 4  # the balance of those
PASSED_UP = 5  # the best haul that they have left untaken with their present hand
SLIPS = 6  # how many times they picked the worse, up to a few
SHOWN = 7  # whether everyone knows their whole hand
HABITS = 8
TAKE_BONUS = 2  # points


@lean_kernel
def read_habits(views: Array, tables: Array, blanks: Array, hand_ends: Array, out: Array) -> None:
    """Fill `[views, seats, HABITS]` zeros. `blanks` is two states of zeros, and `hand_ends` `[seats]`."""
    setup = tables[0]
    if len(views):
        blanks[0].players = views[0].players
        start(blanks[0], setup)
    for row in range(len(views)):
        blanks[1] = blanks[0]
        replay(views[row], setup, blanks[1], hand_ends, out[row])
        view = views[row]
        for place in range(view.players):
            seat = (view.seat + place) % view.players
            summarise(out[row, place])
            out[row, place, SHOWN] = total(view.known[seat], setup.actions) == view.hand_size[seat]


@lean_kernel
def replay(view: State, setup: Setup, past: State, hand_ends: Array, out: Array) -> None:
    players = view.players
    for place in range(view.dealt):
        past.supply[place] = view.supply[place]
    for cell in range(CELLS):
        past.field[cell] = view.supply[cell]
    past.dealt = CELLS
    for seat in range(players):
        hand_ends[seat] = past.hand_size[seat]
    for round_ in range(view.rounds):
        for seat in range(players):
            if hand_ends[seat] == round_:
                hand_ends[seat] += min(total(past.owned[seat], setup.actions), DRAW_SIZE)
            note_pick(view, setup, past, seat, round_, hand_ends[seat], out[(seat - view.seat) % players])
        for seat in range(players):
            move_cards(past.field, setup.source[seat, view.picks[round_ * players + seat]])
        for seat in range(players):
            if setup.kind[view.picks[round_ * players + seat]] == TAKE:
                take(past, setup, seat)
                refill(past, setup, seat)


@lean_kernel
def note_pick(
    view: State, setup: Setup, past: State, seat: int, round_: int, hand_end: int, out: Array
) -> None:
    pick = view.picks[round_ * view.players + seat]
    took, picked = setup.kind[pick] == TAKE, plain_haul(past, setup, seat, pick)
    for later in range(round_ + 1, min(hand_end, view.rounds)):
        held = view.picks[later * view.players + seat]
        other = plain_haul(past, setup, seat, held)
        habit = SEIZED if took or setup.kind[held] == TAKE else GREEDY
        out[habit] += picked > other
        out[habit + 1] += picked < other
    if hand_end > view.rounds and not took:
        out[PASSED_UP] = max(out[PASSED_UP], plain_haul(past, setup, seat, NONE) * POINT)


@lean_kernel
def plain_haul(state: State, setup: Setup, seat: int, card: int) -> int:
    """The face value of a take after the seat's card, or at once with NONE."""
    source = setup.cells[0] if card == NONE else setup.source[seat, card]
    for place in range(setup.withered_count):
        if is_withered(setup, state.field[source[setup.withered_cells[seat, place]]]):
            return -TAKE_BONUS
    front = state.field[source[setup.cells[seat, FRONT]]]
    return int(setup.points[front] + TAKE_BONUS * (setup.kind[front] == TAKE))


@lean_kernel
def summarise(out: Array) -> None:
    """From counts to shares, which stay near zero until there is evidence."""
    better, worse = out[GREEDY] + out[SEIZED], out[PATIENT] + out[DELAYED]
    out[GREED] = (better - 3 * worse) / (better + worse + 6)
    out[SLIPS] = min(worse, 4) * 0.25
    for habit in (GREEDY, SEIZED):
        seen = 0.5 * (out[habit] + out[habit + 1]) + 2
        out[habit] /= seen
        out[habit + 1] /= seen
