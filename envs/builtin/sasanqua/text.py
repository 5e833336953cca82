"""Sasanqua in plain English."""

from collections import Counter

from tatemae.envs.builtin.sasanqua.deck import Card
from tatemae.envs.builtin.sasanqua.history import Round, card_list
from tatemae.envs.builtin.sasanqua.state import FRONT, SIDES_TAKEN
from tatemae.envs.builtin.sasanqua.view import SasanquaView
from tatemae.envs.engine.state import NONE
from tatemae.envs.words import counted, grid, listed, who

SIDE_NAMES = ("on the near side", "on the left", "on the far side", "on the right")
_AT_THE_END = {
    "transfer": " Then whoever owns a transfer gives all their withered cards to their right-hand neighbour.",
    "upgrade": (
        " Whoever owns an upgrade counts 3 for each take, shift, swap or transfer of 1 or 2 points that they "
        "gained, though not for their starting cards."
    ),
}


def rules(view: SasanquaView) -> str:
    deck, kinds = view.game.deck, {card.kind for card in view.game.cards}
    waves = sorted({card.wave for card in deck.cards})
    cards = "\n".join(
        f"{f'Wave {wave}' if wave else 'Each starting hand'}: "
        f"{'; '.join(_card(card) for card in deck.cards if card.wave == wave)}."
        for wave in waves
    )
    scoring = "".join(words for kind, words in _AT_THE_END.items() if kind in kinds)
    return f"""\
In Sasanqua, players sit clockwise, in the order of their numbers, around a 3 by 3 field of cards. Your \
right-hand neighbour is the player before you (for player_0, the last player). Each numbers the cells from \
their own side: 1 2 3 is the far row, 7 8 9 the near row, and 8 is in front of them. The cells 1 to 9 of a \
player on your left are your 3 6 9 2 5 8 1 4 7; on the far side, 9 8 7 6 5 4 3 2 1; on your right, \
7 4 1 8 5 2 9 6 3.
Each round everyone picks a card from their hand in secret, and all are shown together. Then the shifts and \
swaps move the field, from player_0 on, each as seen from its player's side. Then the takes resolve in the \
same order. A take gains the card in front of you. But if withered cards lie on any of your cells \
{_cells(deck.withered_cells)}, you gain all of those instead, and the front card goes to your right-hand \
neighbour. After each take, the face-down supply (its waves in order, each shuffled) fills the gaps, in the \
order of the taker's cells {_cells(deck.refill_order)}.
Cards that you play, and the takes, shifts and swaps that you gain, go to your discards. Any other card that \
you gain is set aside: it is never played, but you own it. When your hand is empty you draw five cards, \
shuffling your discards into a new draw pile if the old one runs out. Only hands, picks and the order of \
the piles are secret.
The game ends after a round that leaves a gap in the field. Withered cards still on it go to the last \
player.{scoring} The most points on all cards owned wins; on a tie, the most cards; and players still tied \
share the win.
The cards follow, with their points in brackets. "7>8>9" moves the card on cell 7 to 8, the one on 8 to 9, \
and the one on 9 to 7.
{cards}"""


def situation(view: SasanquaView) -> str:
    if not view.dealt:
        return "The supply has not been dealt."
    field, rounds = view.field_from(max(view.seat, 0)), view.rounds
    cells = [f"{cell}: {_face(view, card)}" for cell, card in enumerate(field, 1)]
    lines = [
        f"{counted(len(rounds), 'round')} played. The supply has {counted(view.supply_left, 'card')} left.",
        f"The field, from the side of {who(view, max(view.seat, 0))}, with each card's points:",
        grid([cells[:3], cells[3:6], cells[6:]]),
        *(_player(view, seat) for seat in range(view.players)),
    ]
    if supply := shown_supply(view):
        lines.append(f"The supply, from the top: {', '.join(supply)}.")
    if rounds:
        lines.append(f"Last round: {_round(rounds[-1])}")
    return "\n".join(lines)


def history(view: SasanquaView) -> str:
    if not view.dealt:
        return ""
    lines = [f"Round {number}: {_round(round_)}" for number, round_ in enumerate(view.rounds, 1)]
    dealt = f"Cards that have left the supply, in order: {', '.join(view.dealt)}."
    return "\n".join([*lines, dealt])


def compact(view: SasanquaView) -> str:
    """A line for each round's picks and gains, and then how things stand. Lists go by seat."""
    if not view.dealt:
        return ""
    lines = [f"Dealt: {' '.join(view.dealt)}"]
    for round_ in view.rounds:
        gains = "".join(f", {seat} got {card}" for seat, card in round_.gains)
        lines.append(" ".join(round_.picks) + gains)
    field = [card or "gap" for card in view.field]
    lines += [
        f"Points: {' '.join(map(str, view.scores))}",
        f"Field: {' / '.join(' '.join(field[row : row + 3]) for row in (0, 3, 6))}",
        f"Hand: {' '.join(view.hand) or 'none'}",
    ]
    return "\n".join([*lines, f"Picked: {view.pick}"] if view.pick else lines)


def side(view: SasanquaView, seat: int) -> int:
    """Quarter turns clockwise from the viewer's side of the field to this player's."""
    sides = SIDES_TAKEN[view.players]
    return (sides[seat] - sides[max(view.seat, 0)]) % 4


def shown_hand(view: SasanquaView, seat: int) -> tuple[str, ...]:
    """A player's hand if the view holds it, and otherwise the part of it that everyone knows."""
    return card_list(view.game.cards, view._state.hand[seat]) or view.known[seat]


def shown_pick(view: SasanquaView, seat: int) -> str | None:
    card = view._state.pick[seat]
    return None if card == NONE else view.game.cards[card].id


def shown_supply(view: SasanquaView) -> list[str]:
    """The cards still to come, if the view holds them."""
    return [view.game.cards[card].id for card in view._state.supply[view._state.dealt :] if card != NONE]


def _card(card: Card) -> str:
    cycles = " and ".join(">".join(map(str, cycle)) for cycle in card.moves)
    kind = "points only" if card.kind == "bloom" else f"{card.kind} {cycles}".strip()
    copies = f"{card.count} of " if card.count > 1 else ""
    stays = ", which goes to nobody if left on the field" if card.stays_at_end else ""
    return f"{copies}{card.id} [{card.points}] {kind}{stays}"


def _cells(cells: tuple[int, ...]) -> str:
    return " ".join(map(str, cells))


def _face(view: SasanquaView, card: str | None) -> str:
    return "(gap)" if card is None else f"{card} [{view.cards[card].points}]"


def _round(round_: Round) -> str:
    played = ", ".join(f"player_{seat} played {card}" for seat, card in enumerate(round_.picks))
    gained = ", ".join(f"player_{seat} gained {card}" for seat, card in round_.gains)
    return f"{played}; {gained or 'nobody gained a card'}."


def _player(view: SasanquaView, seat: int) -> str:
    hand, front = shown_hand(view, seat), view.field_from(seat)[FRONT]
    unseen = view.hand_sizes[seat] - len(hand)
    rest = listed((Counter(view.unplayed[seat]) - Counter(hand)).elements())
    lines = [
        f"{who(view, seat)}, {SIDE_NAMES[side(view, seat)]}: {counted(view.scores[seat], 'point')}; "
        f"in front of them: {front or 'a gap'}."
    ]
    if unseen:
        known = f"{listed(hand)}, and " if hand else ""
        lines.append(f"Hand: {known}{unseen} of these, the rest being the draw pile: {rest}.")
    else:
        lines.append(f"Hand: {listed(hand)}. Draw pile: {rest}.")
    if pick := shown_pick(view, seat):
        lines.append(f"Picked this round: {pick}.")
    cards = view.cards
    aside = listed(card for card in view.owned[seat] if not cards[card].playable)
    lines.append(f"Discards: {listed(view.discards[seat])}. Set aside: {aside}.")
    return "\n  ".join(lines)
