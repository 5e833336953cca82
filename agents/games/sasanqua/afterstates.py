"""The position that a round's picks lead to, as one seat can foresee it, described for a value network.

The round is resolved by the rules, on a copy of the view. Nothing is drawn: a gap stands for the average
card of the wave, and a hand is a chance of holding each card. Seats are written clockwise from the viewer.
"""

from math import sqrt
from typing import Any

import numpy as np

from tatemae.agents.games.sasanqua.columns import COMMON, STANDING
from tatemae.agents.games.sasanqua.features import POINT, count_takes, upgrade_gain, withered_points
from tatemae.agents.games.sasanqua.habits import GREED, PASSED_UP
from tatemae.agents.games.sasanqua.tactics import SEAT, TACTICS, read_tactics
from tatemae.envs.builtin.sasanqua.rules import end_game, move_cards, owns_kind, take, total
from tatemae.envs.builtin.sasanqua.state import (
    CELLS,
    DRAW_SIZE,
    MAX_ENTRIES,
    SEATS,
    STATE,
    TAKE,
    TRANSFER,
    UPGRADE,
    WITHERED,
    Setup,
    State,
)
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.compile.memory import put_record
from tatemae.envs.engine.state import NONE, Array, blank, record_type

# In place of a pick: NONE plays no card, and IDLE plays some card that does nothing.
IDLE = -2
SEAT_FEATURES, TABLE_FEATURES = 32 + TACTICS, 16
UNIT = 32  # features are stored as bytes, in which this number stands for 1
PRESENT = STATE.fields["picks"][1]  # type: ignore[index]  # a view's bytes, short of the log of picks

_LARGEST = np.float32(127)
_SUPPLY = record_type(unseen=("i1", MAX_ENTRIES), next=("f4", MAX_ENTRIES))
_ROOM = record_type(supply=_SUPPLY, features=("f4", SEATS * SEAT_FEATURES + TABLE_FEATURES))


def afterstates(
    presents: Array, habits: Array, tables: Array, rows: Array, picks: Array
) -> tuple[Array, Array]:
    """For `[positions, seats]` picks in those rows: the features, and the win shares if the game is over.

    `presents` is `[views, PRESENT]` bytes. It is fastest when equal rows are together.
    """
    players = picks.shape[1]
    features = np.empty((len(rows), players * SEAT_FEATURES + TABLE_FEATURES), np.int8)
    results, states = np.zeros(picks.shape, np.float32), blank(STATE, 2)
    scratch = states, states.view(np.int8), blank(SEAT, SEATS), blank(_ROOM)
    _describe(presents, habits, tables, rows, picks, *scratch, features, results)
    return features, results


@lean_kernel
def _describe(
    presents: Array,
    habits: Array,
    tables: Array,
    rows: Array,
    picks: Array,
    states: Array,
    state_bytes: Array,
    seats: Array,
    rooms: Array,
    features: Array,
    results: Array,
) -> None:
    setup, view, after, room = tables[0], states[0], states[1], rooms[0]
    for index in range(len(rows)):
        if index == 0 or rows[index] != rows[index - 1]:
            present = presents[rows[index]]
            for byte in range(PRESENT):
                state_bytes[byte] = present[byte]
            count_supply(view, setup, room.supply)
            for seat in range(view.players):
                list_cards(view, setup, seat, seats[seat])
        put_record(states, 1, states[0])
        players, out = view.players, room.features
        for seat in range(players):
            seats[seat].place = (seat - view.seat) % players
            seats[seat].pick = picks[index, seats[seat].place]
        if resolve(after, setup, seats):
            write_result(after, seats, results[index])
            features[index] = 0
            continue
        for seat in range(players):
            take_stock(after, setup, seat, seats[seat])
            foresee_hand(view, setup, seat, seats[seat])
            appraise(after, setup, room.supply, seats[seat])
        for seat in range(players):
            place = seats[seat].place
            read_standing(after, setup, seats, seat, habits[rows[index], place], out[place * SEAT_FEATURES :])
        read_tactics(after, setup, seats, out, SEAT_FEATURES)
        read_table(after, setup, room.supply, out[players * SEAT_FEATURES :])
        written = features[index]
        for at in range(len(written)):
            written[at] = np.rint(min(max(out[at] * np.float32(UNIT), -_LARGEST), _LARGEST))


@lean_kernel
def count_supply(view: State, setup: Setup, supply: Any) -> None:
    """The cards still to be dealt, and each one's chance of being the next."""
    supply.unseen[:], supply.next[:] = 0, 0
    wave_end = 0
    for wave in range(3, 0, -1):
        wave_end = setup.wave_end[wave] if setup.wave_end[wave] > view.dealt else wave_end
    for place in range(setup.supply_size):
        supply.unseen[setup.supply[place]] += 1
        supply.next[setup.supply[place]] += place < wave_end
    for place in range(view.dealt):
        supply.unseen[view.supply[place]] -= 1
        supply.next[view.supply[place]] -= wave_end > 0
    for card in range(setup.entries):
        supply.next[card] /= max(wave_end - view.dealt, 1)


@lean_kernel
def list_cards(view: State, setup: Setup, seat: int, player: Any) -> None:
    """The seat's different playable cards. All its takes count as the first."""
    player.cards, player.known[0], player.unplayed[0], player.owned[0] = 1, 0, 0, 0
    for card in range(setup.actions):
        if not view.owned[seat, card]:
            continue
        at = 0
        if setup.kind[card] != TAKE:
            at, player.cards = player.cards, player.cards + 1
            player.known[at] = player.unplayed[at] = player.owned[at] = 0
        player.card[at] = card
        player.known[at] += view.hand[seat, card] if seat == view.seat else view.known[seat, card]
        player.unplayed[at] += view.unplayed[seat, card]
        player.owned[at] += view.owned[seat, card]


@lean_kernel
def resolve(state: State, setup: Setup, seats: Array) -> bool:
    """Play the picks, leaving gaps in place of refills. Return whether that ends the game."""
    for seat in range(state.players):
        if seats[seat].pick >= 0:
            move_cards(state.field, setup.source[seat, seats[seat].pick])
    for seat in range(state.players):
        if seats[seat].pick >= 0 and setup.kind[seats[seat].pick] == TAKE:
            take(state, setup, seat)
    state.dealt = state.gained + CELLS
    if state.dealt > setup.supply_size:
        end_game(state, setup)
    return bool(state.dealt > setup.supply_size)


@lean_kernel
def write_result(state: State, seats: Array, shares: Array) -> None:
    winners = 0
    for seat in range(state.players):
        winners += state.winners >> seat & 1
    for seat in range(state.players):
        shares[seats[seat].place] = (state.winners >> seat & 1) / winners


@lean_kernel
def take_stock(state: State, setup: Setup, seat: int, player: Any) -> None:
    player.upgraded = owns_kind(state, setup, seat, UPGRADE)
    player.transfers = owns_kind(state, setup, seat, TRANSFER)
    player.upgrade_gain = 0 if player.upgraded else upgrade_gain(state, setup, seat)
    player.withered = withered_points(state, setup, seat)
    player.playable = total(state.owned[seat], setup.actions)
    player.all_cards = total(state.owned[seat], setup.entries)
    player.takes = count_takes(setup, state.owned[seat])


@lean_kernel
def foresee_hand(view: State, setup: Setup, seat: int, player: Any) -> None:
    """The copies of each card to expect in the seat's hand next round, and the takes in the hand after."""
    pick, size = player.pick, view.hand_size[seat] - (player.pick != NONE)
    known = pile = pile_takes = 0
    for at in range(player.cards):
        played = pick >= 0 and (player.card[at] == pick or (at == 0 and setup.kind[pick] == TAKE))
        player.held[at], player.pile[at] = max(player.known[at] - played, 0), player.unplayed[at] - played
        known, pile = known + int(player.held[at]), pile + int(player.pile[at])
        pile_takes += int(player.pile[at]) * (at == 0)
    if size == 0:  # a new hand, which may need the discards
        size, known = min(player.playable, DRAW_SIZE), pile if pile < DRAW_SIZE else 0
        for at in range(player.cards):
            player.held[at] = player.pile[at] if pile < DRAW_SIZE else 0
            player.pile[at] = player.owned[at] if pile < DRAW_SIZE else player.pile[at]
        if pile < DRAW_SIZE:
            pile, pile_takes, player.pile[0] = player.playable, player.takes, player.takes
    sure, share = min(size / max(known, 1), 1), max(size - known, 0) / max(pile - known, 1)
    for at in range(player.cards):
        player.held[at] = sure * player.held[at] + share * (player.pile[at] - player.held[at])
    player.hand_size, player.draw_pile = size, pile - size - (pick == IDLE)
    to_draw = pile_takes - player.held[0]
    if player.draw_pile >= DRAW_SIZE:
        player.next_takes = to_draw * DRAW_SIZE / player.draw_pile
    else:
        discards = max(player.playable - player.draw_pile, 1)
        player.next_takes = to_draw + (player.takes - to_draw) * min(
            (DRAW_SIZE - player.draw_pile) / discards, 1
        )


@lean_kernel
def points_for(setup: Setup, player: Any, card: int) -> int:
    """What gaining the card would add to the player's final score."""
    points, kind = int(setup.upgraded[card] if player.upgraded else setup.points[card]), setup.kind[card]
    if kind == UPGRADE:
        return points + int(player.upgrade_gain)
    if kind == TRANSFER and not player.transfers:
        return points - int(player.withered)
    return 0 if kind == WITHERED and player.transfers else points


@lean_kernel
def appraise(state: State, setup: Setup, supply: Any, player: Any) -> None:
    """What each cell's card would mean to the player. A take is worth more, the longer the game has to go."""
    bonus = min(setup.supply_size - state.dealt, 16) * 0.25 * POINT
    gaps = False
    for cell in range(CELLS):
        gaps |= state.field[cell] == NONE
    gap_points = gap_takes = 0.0
    for card in range(setup.entries if gaps else 0):
        if supply.next[card]:
            gap_points += supply.next[card] * points_for(setup, player, card)
            gap_takes += supply.next[card] * (setup.kind[card] == TAKE)
    for cell in range(CELLS):
        card = state.field[cell]
        player.points[cell] = POINT * (gap_points if card == NONE else points_for(setup, player, card))
        player.is_take[cell] = gap_takes if card == NONE else setup.kind[card] == TAKE
        player.worth[cell] = player.points[cell] + bonus * player.is_take[cell]
        player.passed_on[cell] = POINT


@lean_kernel
def settled_points(state: State, seats: Array, seat: int) -> int:
    """The seat's points once withered cards have been transferred."""
    player, left = seats[seat], seats[seat + 1 if seat + 1 < state.players else 0]
    return int(state.points[seat] - player.transfers * player.withered + left.transfers * left.withered)


@lean_kernel
def read_standing(state: State, setup: Setup, seats: Array, seat: int, habits: Array, out: Array) -> None:
    """The seat's lead, its deck, its next hand and its habits."""
    player, players, left = seats[seat], state.players, setup.supply_size - state.dealt
    points, best_other, all_points, all_cards = settled_points(state, seats, seat), -1000, 0, 0
    for other in range(players):
        theirs = settled_points(state, seats, other)
        best_other = max(best_other, theirs if other != seat else -1000)
        all_points, all_cards = all_points + theirs, all_cards + seats[other].all_cards
    lead, above = points - best_other, points - all_points / players
    take_rate = player.takes / player.playable
    out[STANDING.is_viewer] = player.place == 0
    out[STANDING.order] = seat / (players - 1)
    out[STANDING.resolves_last] = seat == players - 1
    out[STANDING.lead] = lead * 0.125
    out[STANDING.close_lead] = max(min(lead, 3), -3) * 0.25
    out[STANDING.above_mean] = above * 0.125
    out[STANDING.above_mean_for_time_left] = above * 0.4 / sqrt(left + 2)
    out[STANDING.cards_above_mean] = (player.all_cards - all_cards / players) * 0.25
    out[STANDING.playable] = player.playable * 0.125 - 1
    out[STANDING.takes] = player.takes * 0.5 - 1
    out[STANDING.take_rate] = 6 * take_rate - 2
    out[STANDING.takes_to_come] = (take_rate - 0.3) * left * 0.6
    out[STANDING.upgraded] = player.upgraded
    out[STANDING.transfers] = player.transfers
    out[STANDING.upgrade_gain] = player.upgrade_gain * 0.125
    out[STANDING.withered] = player.withered * POINT
    out[STANDING.hand_size] = player.hand_size * 0.5 - 1
    out[STANDING.last_card] = player.hand_size == 1
    out[STANDING.two_cards] = player.hand_size == 2
    out[STANDING.held_takes] = player.held[0]
    out[STANDING.take_chance] = min(player.held[0], 1)
    out[STANDING.held_take_rate] = 2 * player.held[0] / player.hand_size
    out[STANDING.next_hands_takes] = player.next_takes - 1.5
    out[STANDING.draw_pile] = player.draw_pile * 0.25
    out[STANDING.surely_holds_take] = player.held[0] > 0.99
    out[STANDING.just_took] = player.pick >= 0 and setup.kind[player.pick] == TAKE
    out[STANDING.greed] = habits[GREED]
    out[STANDING.passed_up] = habits[PASSED_UP] * (player.place > 0) * (0 < player.held[0] < 0.99)
    for at, cell in enumerate((4, 6, 8, 1)):  # the centre, the near corners and the far side
        out[STANDING.cell_worth + at] = 2 * player.worth[setup.cells[seat, cell]] - 1


@lean_kernel
def read_table(state: State, setup: Setup, supply: Any, out: Array) -> None:
    """How near the end is, and where the special cards are."""
    left = setup.supply_size - state.dealt
    out[:TABLE_FEATURES] = 0
    out[COMMON.supply] = left * 0.125 - 1
    out[COMMON.supply_empty] = left == 0
    out[COMMON.last_card] = left == 1
    out[COMMON.supply_low] = min(left, 6) * 0.25 - 1
    out[COMMON.players] = state.players - 3
    out[COMMON.duel] = state.players == 2
    for card in range(setup.actions, setup.entries):
        out[COMMON.upgrades_to_come] += supply.unseen[card] * (setup.kind[card] == UPGRADE)
        out[COMMON.transfers_to_come] += supply.unseen[card] * (setup.kind[card] == TRANSFER)
        out[COMMON.withered_to_come] += (
            supply.unseen[card] * (setup.kind[card] == WITHERED) * setup.points[card] * POINT
        )
        out[COMMON.next_is_upgrade] += supply.next[card] * 2 * (setup.kind[card] == UPGRADE)
    for cell in range(CELLS):
        card = state.field[cell]
        if card == NONE:
            out[COMMON.gaps] += 1
            continue
        out[COMMON.takes_on_field] += 0.5 * (setup.kind[card] == TAKE)
        out[COMMON.upgrades_on_field] += setup.kind[card] == UPGRADE
        out[COMMON.transfers_on_field] += setup.kind[card] == TRANSFER
        out[COMMON.withered_on_field] += (
            (setup.kind[card] == WITHERED) * (1 - setup.stays_at_end[card]) * setup.points[card] * POINT
        )
        out[COMMON.best_points] = max(out[COMMON.best_points], setup.points[card] * POINT)
