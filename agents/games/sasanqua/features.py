"""What the Sasanqua network reads from a view: what cards do and are worth, never which they are.

Seats are counted clockwise from the viewer. A *slot* is a different card in the viewer's hand, and an
*option* is a card that a rival may hold, with all their takes counted as one.
"""

from tatemae.agents.games.sasanqua.columns import CLASH, OPTION, SEAT, SECRET, SLOT
from tatemae.envs.builtin.sasanqua.rules import is_withered, owns_kind, total
from tatemae.envs.builtin.sasanqua.state import CELLS, FRONT, TAKE, TRANSFER, UPGRADE, WITHERED, Setup, State
from tatemae.envs.compile.kernel import inlined_kernel, kernel, lean_kernel
from tatemae.envs.engine.state import NONE, Array

# What a take would bring.
POINTS, TAKES, MOVERS, SPECIAL, BLOCKED, PASSED_ON = range(6)
HAUL = 6
SEAT_FEATURES = 64
SLOT_FEATURES = 8 + HAUL
OPTION_FEATURES = 10 + HAUL
CLASH_FEATURES = 8
SECRET_FEATURES = 12
OPTIONS = {2: 10, 3: 7, 4: 6}  # for each rival, by the number of players; any more are left out
POINT = 0.25
Haul = tuple[float, float, float, float, float, float]


@lean_kernel
def read(
    views: Array,
    tables: Array,
    worth: Array,
    seats: Array,
    slots: Array,
    options: Array,
    clashes: Array,
    cards: Array,
    option_cards: Array,
) -> None:
    """Fill arrays of zeros; `cards` and `option_cards` start as NONE. `worth` is room to work in."""
    setup = tables[0]
    for row in range(len(views)):
        view = views[row]
        for place in range(view.players):
            appraise_field(view, setup, (view.seat + place) % view.players, worth)
        for place in range(view.players):
            read_seat(view, setup, worth, place, seats[row, place])
        read_table(view, setup, seats[row])
        read_slots(view, setup, worth, slots[row], cards[row])
        for place in range(1, view.players):
            rival = (view.seat + place) % view.players
            read_options(view, setup, worth, rival, options[row, place - 1], option_cards[row, place - 1])
            read_clashes(
                view, setup, worth, rival, cards[row], option_cards[row, place - 1], clashes[row, place - 1]
            )


@kernel
def upgrade_gain(view: State, setup: Setup, seat: int) -> int:
    gain = 0
    for card in range(setup.entries):
        gain += view.owned[seat, card] * (setup.upgraded[card] - setup.points[card])
    return gain


@kernel
def withered_points(view: State, setup: Setup, seat: int) -> int:
    points = 0
    for card in range(setup.actions, setup.entries):
        points += view.owned[seat, card] * setup.points[card] * (setup.kind[card] == WITHERED)
    return points


@kernel
def appraise_field(view: State, setup: Setup, seat: int, worth: Array) -> None:
    """What each cell's card would mean to the seat."""
    upgraded, transfers = owns_kind(view, setup, seat, UPGRADE), owns_kind(view, setup, seat, TRANSFER)
    worth[seat] = 0
    for cell in range(CELLS):
        card = view.field[cell]
        if card == NONE:
            continue
        kind = setup.kind[card]
        points = int(setup.upgraded[card] if upgraded else setup.points[card])
        if kind == UPGRADE and not upgraded:
            points += upgrade_gain(view, setup, seat)
        elif kind == TRANSFER and not transfers:
            points -= withered_points(view, setup, seat)
        elif kind == WITHERED and transfers:
            points = 0
        worth[seat, cell, POINTS] = points * POINT
        worth[seat, cell, TAKES] = kind == TAKE
        worth[seat, cell, MOVERS] = card < setup.actions and kind != TAKE
        worth[seat, cell, SPECIAL] = kind in (UPGRADE, TRANSFER)
        worth[seat, cell, BLOCKED] = kind == WITHERED


@inlined_kernel
def haul(setup: Setup, worth: Array, seat: int, first: Array, second: Array) -> Haul:
    """What the seat's take would bring, after the sources `first` and then `second` move the field."""
    blocked = penalty = 0.0
    for place in range(setup.withered_count):
        cell = first[second[setup.withered_cells[seat, place]]]
        blocked += worth[seat, cell, BLOCKED]
        penalty += worth[seat, cell, BLOCKED] * worth[seat, cell, POINTS]
    front = first[second[setup.cells[seat, FRONT]]]
    points = float(worth[seat, front, POINTS])
    if blocked:
        return penalty, 0.0, 0.0, 0.0, 1.0, points
    return (
        points,
        float(worth[seat, front, TAKES]),
        float(worth[seat, front, MOVERS]),
        float(worth[seat, front, SPECIAL]),
        0.0,
        0.0,
    )


@inlined_kernel
def rough(gain: Haul) -> float:
    """One number for a haul, used only to rank follow-ups."""
    return gain[POINTS] + 0.5 * gain[TAKES]


@inlined_kernel
def put(out: Array, at: int, gain: Haul) -> None:
    for index in range(HAUL):
        out[at + index] = gain[index]


@kernel
def count_takes(setup: Setup, counts: Array) -> int:
    takes = 0
    for card in range(setup.actions):
        takes += counts[card] * (setup.kind[card] == TAKE)
    return takes


@kernel
def unknown_share(view: State, setup: Setup, seat: int) -> float:
    """The chance that an unplayed card of theirs, not known to be in hand, is in hand."""
    known = total(view.known[seat], setup.actions)
    return float((view.hand_size[seat] - known) / max(total(view.unplayed[seat], setup.actions) - known, 1))


@kernel
def read_seat(view: State, setup: Setup, worth: Array, place: int, out: Array) -> None:
    players, still = view.players, setup.cells[0]
    seat = (view.seat + place) % players
    best_other = -1000
    for other in range(players):
        best_other = max(best_other, view.points[other] if other != seat else -1000)
    known_takes = count_takes(setup, view.known[seat])
    unplayed_takes = count_takes(setup, view.unplayed[seat])
    takes, playable = count_takes(setup, view.owned[seat]), total(view.owned[seat], setup.actions)
    expected_takes = known_takes + (unplayed_takes - known_takes) * unknown_share(view, setup, seat)
    lead = view.points[seat] - best_other
    out[SEAT.is_viewer] = place == 0
    out[SEAT.is_left_neighbour] = place == 1
    out[SEAT.is_right_neighbour] = place == players - 1
    out[SEAT.order] = seat / (players - 1)
    out[SEAT.resolves_last] = seat == players - 1
    out[SEAT.lead] = lead * 0.15
    out[SEAT.close_lead] = max(min(lead, 3), -3) * 0.3
    out[SEAT.lead_on_viewer] = (view.points[seat] - view.points[view.seat]) * 0.15
    out[SEAT.playable] = playable * 0.15 - 1
    out[SEAT.takes] = takes * 0.5 - 1
    out[SEAT.take_rate] = 4 * takes / playable - 1
    out[SEAT.cards] = total(view.owned[seat], setup.entries) * 0.15 - 1
    out[SEAT.hand_size] = view.hand_size[seat] * 0.4 - 1
    out[SEAT.last_card] = view.hand_size[seat] == 1
    out[SEAT.draw_pile] = (total(view.unplayed[seat], setup.actions) - view.hand_size[seat]) * 0.25
    out[SEAT.unplayed_takes] = unplayed_takes * 0.5
    out[SEAT.expected_takes] = expected_takes
    out[SEAT.take_chance] = min(expected_takes, 1)
    out[SEAT.held_takes] = count_takes(setup, view.hand[seat]) if place == 0 else expected_takes
    out[SEAT.held_take_rate] = 2 * out[SEAT.held_takes] / max(view.hand_size[seat], 1)
    out[SEAT.upgraded] = owns_kind(view, setup, seat, UPGRADE)
    out[SEAT.transfers] = owns_kind(view, setup, seat, TRANSFER)
    out[SEAT.upgrade_gain] = upgrade_gain(view, setup, seat) * POINT
    out[SEAT.withered] = withered_points(view, setup, seat) * POINT
    put(out, SEAT.haul, haul(setup, worth, seat, still, still))
    for cell in range(CELLS):
        out[SEAT.cell_points + cell] = worth[seat, setup.cells[seat, cell], POINTS]
        out[SEAT.cell_takes + cell] = worth[seat, setup.cells[seat, cell], TAKES]
    reach = 0.0
    for card in range(setup.actions):
        reach += view.owned[seat, card] * (
            setup.source[seat, card, setup.cells[seat, FRONT]] != setup.cells[seat, FRONT]
        )
    out[SEAT.front_movers] = reach * 0.3 - 1
    out[SEAT.just_took] = (
        view.rounds > 0 and setup.kind[view.picks[(view.rounds - 1) * players + seat]] == TAKE
    )


@kernel
def read_table(view: State, setup: Setup, seats: Array) -> None:
    """What is the same for every seat: the supply, and the withered cards that the last seat will get."""
    out, left = seats[0], setup.supply_size - view.dealt
    out[SEAT.supply] = left * 0.1 - 1
    out[SEAT.supply_empty] = left == 0
    out[SEAT.supply_nearly_empty] = left <= 1
    out[SEAT.supply_low] = min(left, 5) * 0.4 - 1
    out[SEAT.players] = view.players - 3
    out[SEAT.first_round] = view.rounds == 0
    wave_end = 0
    for wave in range(3, 0, -1):
        wave_end = setup.wave_end[wave] if setup.wave_end[wave] > view.dealt else wave_end
    for place in range(setup.supply_size):  # the whole supply, less what has been dealt
        for card, sign in ((setup.supply[place], 1), (view.supply[place], -1)):
            if card != NONE:
                out[SEAT.upgrades_to_come] += sign * (setup.kind[card] == UPGRADE)
                out[SEAT.transfers_to_come] += sign * (setup.kind[card] == TRANSFER)
                out[SEAT.withered_to_come] += (
                    sign * (setup.kind[card] == WITHERED) * setup.points[card] * POINT
                )
                next_wave = sign * (place < wave_end) / max(wave_end - view.dealt, 1)
                out[SEAT.next_points] += next_wave * setup.points[card] * POINT
                out[SEAT.next_takes] += next_wave * (setup.kind[card] == TAKE)
    out[SEAT.wave_left] = min(max(wave_end - view.dealt, 0), 5) * 0.2
    for cell in range(CELLS):
        card = view.field[cell]
        out[SEAT.withered_on_field] += (
            (is_withered(setup, card) and not setup.stays_at_end[card]) * setup.points[card] * POINT
        )
        out[SEAT.upgrades_on_field] += card != NONE and setup.kind[card] == UPGRADE
    for place in range(1, view.players):
        for feature in range(SEAT.supply, SEAT_FEATURES):
            seats[place, feature] = out[feature]


@kernel
def best_follow_up(view: State, setup: Setup, worth: Array, cards: Array, played: int) -> float:
    """The best haul that one more card of the hand could set up."""
    me, best = view.seat, -1.0
    for card in cards:
        if card != NONE and view.hand[me, card] > (card == played):
            best = max(best, rough(haul(setup, worth, me, setup.source[me, played], setup.source[me, card])))
    return best


@kernel
def read_slots(view: State, setup: Setup, worth: Array, slots: Array, cards: Array) -> None:
    me, still, used = view.seat, setup.cells[0], 0
    for card in range(setup.actions):
        if view.hand[me, card]:
            cards[used] = card
            used += 1
    takes, now = count_takes(setup, view.hand[me]), rough(haul(setup, worth, me, still, still))
    for slot in range(used):
        card, out = cards[slot], slots[slot]
        is_take, source = setup.kind[card] == TAKE, setup.source[me, card]
        after = haul(setup, worth, me, source, still)
        out[SLOT.is_take] = is_take
        out[SLOT.known] = view.known[me, card] > 0
        out[SLOT.other_takes] = min(takes - is_take, 2)
        out[SLOT.improvement] = rough(after) - now
        out[SLOT.follow_up] = best_follow_up(view, setup, worth, cards, card)
        out[SLOT.moves_own_front] = source[setup.cells[me, FRONT]] != setup.cells[me, FRONT]
        for rival in range(view.players):
            out[SLOT.moves_rival_fronts] += (
                rival != me and source[setup.cells[rival, FRONT]] != setup.cells[rival, FRONT]
            )
        out[SLOT.taken] = is_take * rough(after)
        put(out, SLOT.haul, after)


@kernel
def read_options(view: State, setup: Setup, worth: Array, rival: int, options: Array, cards: Array) -> None:
    me, still, share = view.seat, setup.cells[0], unknown_share(view, setup, rival)
    used = 1  # the first option is a take
    for card in range(setup.actions):
        copies = view.known[rival, card] + (view.unplayed[rival, card] - view.known[rival, card]) * share
        option = 0 if setup.kind[card] == TAKE else used
        if copies > 0 and option < len(cards):
            cards[option] = card
            options[option, OPTION.prior] += copies / view.hand_size[rival]
            options[option, OPTION.copies] += copies
            used += option > 0
    own_now, my_now = haul(setup, worth, rival, still, still), haul(setup, worth, me, still, still)
    best = -1.0
    for option in range(used):
        if cards[option] == NONE:
            continue
        out, source = options[option], setup.source[rival, cards[option]]
        own, mine = haul(setup, worth, rival, source, still), haul(setup, worth, me, source, still)
        out[OPTION.is_take] = option == 0
        out[OPTION.improvement] = rough(own) - rough(own_now)
        out[OPTION.taken] = (option == 0) * rough(own)
        out[OPTION.viewers_points] = mine[POINTS] - my_now[POINTS]
        out[OPTION.viewers_takes] = mine[TAKES] - my_now[TAKES]
        for other in range(view.players):
            if other != me and other != rival:
                out[OPTION.others_haul] += rough(haul(setup, worth, other, source, still)) - rough(
                    haul(setup, worth, other, still, still)
                )
        out[OPTION.below_best] = rough(own)
        best = max(best, rough(own))
        out[OPTION.resolves_first] = rival < me
        put(out, OPTION.haul, own)
    for option in range(used):
        options[option, OPTION.below_best] -= best


@kernel
def read_clashes(
    view: State, setup: Setup, worth: Array, rival: int, cards: Array, options: Array, out: Array
) -> None:
    """`[options, slots, features]`: what each pair of picks would leave for the two players."""
    me, still = view.seat, setup.cells[0]
    for slot in range(len(cards)):
        if cards[slot] == NONE:
            break
        mine = setup.source[me, cards[slot]]
        alone = haul(setup, worth, me, mine, still)
        for option in range(len(options)):
            if options[option] == NONE:
                continue
            theirs = setup.source[rival, options[option]]
            first, second = (mine, theirs) if me < rival else (theirs, mine)
            for_me, for_them = haul(setup, worth, me, first, second), haul(setup, worth, rival, first, second)
            out[option, slot, CLASH.viewers_points] = for_me[POINTS] - alone[POINTS]
            out[option, slot, CLASH.viewers_takes] = for_me[TAKES] - alone[TAKES]
            taken = CLASH.rival_takes_now if option == 0 else CLASH.rival_faces
            out[option, slot, taken] = for_them[POINTS]
            out[option, slot, taken + 1] = for_them[TAKES]
            out[option, slot, taken + 2] = for_them[PASSED_ON] if option == 0 else for_them[SPECIAL]


@lean_kernel
def read_secrets(states: Array, tables: Array, slots: Array, out: Array) -> None:
    """The takes in each hand, and the next cards of the supply."""
    setup = tables[0]
    for row in range(len(slots)):
        state = states[slots[row]]
        for place in range(state.players):
            seat = (state.player + place) % state.players
            takes = count_takes(setup, state.hand[seat])
            out[row, place, SECRET.takes] = takes
            out[row, place, SECRET.has_take] = takes > 0
            out[row, place, SECRET.picked_take] = (
                state.pick[seat] != NONE and setup.kind[state.pick[seat]] == TAKE
            )
            for ahead in range(min(3, setup.supply_size - state.dealt)):
                card = state.supply[state.dealt + ahead]
                out[row, place, SECRET.next_points + 3 * ahead] = setup.points[card] * POINT
                out[row, place, SECRET.next_is_take + 3 * ahead] = setup.kind[card] == TAKE
                out[row, place, SECRET.next_is_upgrade + 3 * ahead] = setup.kind[card] == UPGRADE
