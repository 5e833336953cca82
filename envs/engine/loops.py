"""The loops that run any game. `specialise` makes one copy of this module for each game's rules."""

from typing import TYPE_CHECKING, Any, cast

from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.compile.memory import prefetch, put_record, settle, stream
from tatemae.envs.engine.dice import Dice, load_dice, mix
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array, Header

if TYPE_CHECKING:
    from tatemae.envs.engine.rules import Rules

    rules = cast(Rules, None)

NEXT_GAME = 1 << 40  # the stream that gives the key of a slot's next game


@kernel
def begin(states: Array, slot: int, setup: Any, key: Any) -> None:
    put_record(states, slot, setup.fresh_state)
    states[slot].key = key


@kernel
def resolve_chance(state: Any, setup: Any, dice: Dice, outcome: Any) -> None:
    while state.player == CHANCE:
        load_dice(dice, mix(state.key, rules.chance_stream(state)))
        rules.draw_chance(state, setup, dice, outcome)
        rules.apply_chance(state, setup, outcome)


@kernel
def score(state: Header, seat: int) -> int:
    points = rules.score(state, seat)
    return min(points, 0) if seat == state.forfeiter else points


@kernel
def win_share(state: Header, seat: int) -> float:
    winners = 0
    for other in range(state.players):
        winners += (state.winners >> other) & 1
    return 1.0 / winners if (state.winners >> seat) & 1 else 0.0


@kernel
def forfeit(state: Header, seat: int) -> None:
    state.forfeiter = seat
    state.winners = ((1 << state.players) - 1) ^ (1 << seat)
    state.player = OVER


@kernel
def accepts(state: Header, setup: Any, action: int) -> bool:
    return state.player >= 0 and 0 <= action < setup.actions and rules.is_legal(state, setup, action)


@kernel
def play(state: Header, setup: Any, action: int, rewards: Array) -> None:
    """Play the action, or forfeit for it if it is illegal, and write each seat's reward."""
    players = state.players
    for seat in range(players):
        rewards[seat] = -score(state, seat) if setup.score_reward else 0
    if accepts(state, setup, action):
        rules.apply(state, setup, action)
    else:
        forfeit(state, state.player)
    if setup.score_reward:
        total = 0.0
        for seat in range(players):
            rewards[seat] += score(state, seat)
            total += rewards[seat]
        for seat in range(players):
            rewards[seat] -= total / players
    elif state.player == OVER:
        for seat in range(players):
            rewards[seat] = (win_share(state, seat) * players - 1) / (players - 1)


@kernel
def write_mask(state: Header, setup: Any, seat: int, mask: Array) -> None:
    if state.player == seat:
        rules.write_mask(state, setup, mask)
    else:
        mask[:] = 0


@kernel
def make_view(states: Array, slot: int, seat: int, views: Array, row: int) -> None:
    put_record(views, row, states[slot])
    rules.hide(views[row], seat)
    views[row].key = 0
    views[row].seat = seat


@kernel
def make_sample(views: Array, row: int, setup: Any, dice: Dice, key: Any, states: Array, slot: int) -> None:
    put_record(states, slot, views[row])
    load_dice(dice, mix(key, 0))
    rules.sample(states[slot], setup, dice)
    states[slot].key = mix(key, 1)
    states[slot].seat = NONE


# The rest is called from Python. `tables` is one record that holds the setup, and `scratch` one that
# holds dice and an outcome.


@lean_kernel
def start(tables: Array) -> None:
    rules.start(tables[0].fresh_state, tables[0])


@lean_kernel
def deal(states: Array, tables: Array, scratch: Array, keys: Array) -> None:
    """Give each game a key, and roll whatever chance event it is waiting for."""
    for slot in range(len(states)):
        states[slot].key = keys[slot]
        resolve_chance(states[slot], tables[0], scratch[0].dice, scratch[0].outcome)


@lean_kernel
def deal_next(states: Array, tables: Array, scratch: Array) -> int:
    """Replace the first game by the next of its series, and return who is to move."""
    begin(states, 0, tables[0], mix(states[0].key, NEXT_GAME))
    resolve_chance(states[0], tables[0], scratch[0].dice, scratch[0].outcome)
    return int(states[0].player)


@lean_kernel
def roll_chance(states: Array, tables: Array, scratch: Array) -> None:
    """Roll the first game's pending chance event into the scratch record, with the dice as they stand."""
    rules.draw_chance(states[0], tables[0], scratch[0].dice, scratch[0].outcome)


@lean_kernel
def apply_chance(states: Array, tables: Array, scratch: Array) -> None:
    rules.apply_chance(states[0], tables[0], scratch[0].outcome)


@lean_kernel
def step_one(states: Array, tables: Array, scratch: Array, action: int, rewards: Array, roll: bool) -> int:
    """Play an action in the first game and return who is to move, or OVER - 1 if it is illegal."""
    state, setup = states[0], tables[0]
    if not accepts(state, setup, action):
        return OVER - 1
    play(state, setup, action, rewards)
    if roll:
        resolve_chance(state, setup, scratch[0].dice, scratch[0].outcome)
    return int(state.player)


# In a simultaneous game, the moves of earlier seats are unseen. So what a later seat will see in this round
# differs from the present only in whose turn it is.


@lean_kernel
def step_round(states: Array, tables: Array, scratch: Array, actions: Array, rewards: Array) -> int:
    """Play the rest of the round, with an action for each seat, or nothing if one is illegal, as `step_one`.

    `rewards` is `[2, seats]`: the round's rewards, and room to work in.
    """
    state, setup = states[0], tables[0]
    first, legal = state.player, True
    for seat in range(first, state.players):
        state.player = seat
        legal &= accepts(state, setup, actions[seat])
    state.player = first
    if not legal:
        return OVER - 1
    rewards[0, :] = 0
    for seat in range(first, state.players):
        step_one(states, tables, scratch, actions[seat], rewards[1], True)
        for paid in range(state.players):
            rewards[0, paid] += rewards[1, paid]
    return int(state.player)


@lean_kernel
def observe_round(states: Array, tables: Array, observations: Array, masks: Array) -> None:
    first = states[0].player
    for seat in range(len(masks)):
        states[0].player = first if first == OVER else max(first, seat)
        observe_one(states, tables, seat, observations[seat], masks[seat])
    states[0].player = first


@lean_kernel
def view_round(states: Array, tables: Array, out: Array, masks: Array) -> None:
    first = states[0].player
    for seat in range(len(masks)):
        states[0].player = first if first == OVER else max(first, seat)
        view_one(states, tables, seat, out[seat : seat + 1], masks[seat : seat + 1])
    states[0].player = first


@lean_kernel
def view_one(states: Array, tables: Array, seat: int, out: Array, mask: Array) -> None:
    make_view(states, 0, seat, out, 0)
    write_mask(out[0], tables[0], seat, mask[0])


@lean_kernel
def forfeit_seats(states: Array, slots: Array, seats: Array) -> None:
    for row in range(len(slots)):
        forfeit(states[slots[row]], seats[row])


@lean_kernel
def observe_one(states: Array, tables: Array, seat: int, observation: Array, mask: Array) -> None:
    rules.encode(states[0], tables[0], seat, observation)
    write_mask(states[0], tables[0], seat, mask)


@lean_kernel
def first_illegal(states: Array, tables: Array, actions: Array, active: Array) -> int:
    for slot in range(len(states)):
        if (
            active[slot]
            and states[slot].player != OVER
            and not accepts(states[slot], tables[0], actions[slot])
        ):
            return slot
    return NONE


@lean_kernel
def step(
    states: Array,
    tables: Array,
    scratch: Array,
    staging: Array | None,
    actions: Array,
    active: Array,
    restart: bool,
    observation: Array | None,
    mask: Array,
    player: Array,
    rewards: Array,
    done: Array,
    final_scores: Array,
    final_shares: Array,
) -> None:
    """Play one action in each active game, then describe every game to the seat that is to move.

    `staging` is one tensor through which the others are written past the caches. What needs it, or
    `observation`, is not compiled if it is None.
    """
    setup = tables[0]
    for slot in range(len(states)):
        state = states[slot]
        prefetch(states, slot + 2)
        if active[slot] and state.player != OVER:
            play(state, setup, actions[slot], rewards[slot])
        else:
            rewards[slot, :] = 0
        done[slot] = state.player == OVER
        if done[slot]:
            for seat in range(state.players):
                final_scores[slot, seat] = score(state, seat)
                final_shares[slot, seat] = win_share(state, seat)
            if restart:
                begin(states, slot, setup, mix(state.key, NEXT_GAME))
        if state.player == CHANCE:
            resolve_chance(state, setup, scratch[0].dice, scratch[0].outcome)
        seat = max(state.player, 0)
        player[slot] = max(state.player, NONE)
        write_mask(state, setup, seat, mask[slot])
        if observation is not None:
            if staging is None:
                rules.encode(state, setup, seat, observation[slot])
            else:
                rules.encode(state, setup, seat, staging)
                stream(staging, observation[slot])
    settle()


@lean_kernel
def scores(states: Array, out: Array) -> None:
    for slot in range(len(states)):
        for seat in range(out.shape[1]):
            out[slot, seat] = score(states[slot], seat)


@lean_kernel
def views(states: Array, tables: Array, slots: Array, seats: Array, out: Array, mask: Array) -> None:
    for row in range(len(slots)):
        make_view(states, slots[row], seats[row], out, row)
        write_mask(out[row], tables[0], seats[row], mask[row])


@lean_kernel
def encode(views: Array, tables: Array, out: Array) -> None:
    for row in range(len(views)):
        rules.encode(views[row], tables[0], views[row].seat, out[row])


@lean_kernel
def encode_states(states: Array, tables: Array, public: int, out: Array) -> None:
    for slot in range(len(states)):
        rules.encode(states[slot], tables[0], 0, out[slot, :public])
        rules.encode_secrets(states[slot], tables[0], out[slot, public:])


@kernel
def sample(views: Array, tables: Array, scratch: Array, keys: Array, out: Array) -> None:
    for row in range(len(views)):
        make_sample(views, row, tables[0], scratch[0].dice, keys[row], out, row)
