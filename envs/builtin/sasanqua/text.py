"""Sasanqua in plain English."""

from functools import lru_cache
from operator import sub

from tatemae.envs.builtin.sasanqua.deck import Card
from tatemae.envs.builtin.sasanqua.game import Sasanqua
from tatemae.envs.builtin.sasanqua.history import Round, RoundLog, card_list, rounds
from tatemae.envs.builtin.sasanqua.state import CELLS, FRONT, SIDES, SIDES_TAKEN
from tatemae.envs.builtin.sasanqua.view import SasanquaView
from tatemae.envs.engine.state import NONE
from tatemae.envs.words import YOU, counted, grid, tallied, who

SIDE_NAMES = ("on the near side", "on the left", "on the far side", "on the right")
_PLACES = SIDES.tolist()  # for each side, where in the field its cells lie
_tallied = lru_cache(1024)(tallied)
_AT_THE_END = {
    "transfer": " Then whoever owns a transfer gives all their withered cards to their right-hand neighbour.",
    "upgrade": (
        " Whoever owns an upgrade counts 3 for each take, shift, swap or transfer of 1 or 2 points that they "
        "gained, though not for their starting cards."
    ),
}


def rules(view: SasanquaView) -> str:
    return _rules(view.game)


@lru_cache(16)
def _rules(game: Sasanqua) -> str:
    deck, kinds = game.deck, {card.kind for card in game.cards}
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
    state, game, seat = view._state, view.game, max(view.seat, 0)
    if not (dealt := int(state.dealt)):
        return "The supply has not been dealt."
    played, field = view.rounds, state.field.tolist()
    faces, places = _faces(game), _PLACES[SIDES_TAKEN[game.players][seat]]
    cells = tuple([faces[cell][field[place]] for cell, place in enumerate(places)])
    lines = [
        f"{counted(len(played), 'round')} played. The supply has {counted(view.supply_left, 'card')} left.",
        f"The field, from the side of {who(view, seat)}, with each card's points:",
        grid((cells[:3], cells[3:6], cells[6:])),
        *_players(view, field),
    ]
    if state.supply[dealt : dealt + 1].tolist() not in ([NONE], []):
        lines.append(f"The supply, from the top: {', '.join(shown_supply(view))}.")
    if played:
        lines.append(f"Last round: {_round(played[-1])}")
    return "\n".join(lines)


def history(view: SasanquaView) -> str:
    if not (dealt := view.dealt):
        return ""
    return f"{_rounds(view._log)}Cards that have left the supply, in order: {', '.join(dealt)}."


@lru_cache(64)
def _rounds(log: RoundLog) -> str:
    return "".join([f"Round {number}: {_round(round_)}\n" for number, round_ in enumerate(rounds(log), 1)])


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


@lru_cache(16)
def _faces(game: Sasanqua) -> list[dict[int, str]]:
    """For each cell, how it reads with each card on it."""
    faces = {NONE: "(gap)"} | {number: f"{card.id} [{card.points}]" for number, card in enumerate(game.cards)}
    return [{card: f"{cell + 1}: {face}" for card, face in faces.items()} for cell in range(CELLS)]


@lru_cache(1024)
def _round(round_: Round) -> str:
    played = ", ".join(f"player_{seat} played {card}" for seat, card in enumerate(round_.picks))
    gained = ", ".join(f"player_{seat} gained {card}" for seat, card in round_.gains)
    return f"{played}; {gained or 'nobody gained a card'}."


def _players(view: SasanquaView, field: list[int]) -> list[str]:
    game, state, viewer = view.game, view._state, view.seat
    sides, hands, known, unplayed, owned = (
        SIDES_TAKEN[game.players],
        state.hand,
        state.known,
        state.unplayed,
        state.owned,
    )
    lines = []
    for seat, (points, size, pick) in enumerate(
        zip(view.scores, view.hand_sizes, state.pick.tolist(), strict=False)
    ):
        front, place = field[_PLACES[sides[seat]][FRONT]], (sides[seat] - sides[max(viewer, 0)]) % 4
        hand = hands[seat].tobytes() if any(hands[seat].tobytes()) else known[seat].tobytes()
        held, put_away = _piles(game, size, hand, unplayed[seat].tobytes(), owned[seat].tobytes())
        picked = "" if pick == NONE else f"  Picked this round: {game.ids[pick]}.\n"
        lines.append(
            f"player_{seat}{YOU if seat == viewer else ''}, {SIDE_NAMES[place]}: "
            f"{counted(points, 'point')}; in front of them: {'a gap' if front == NONE else game.ids[front]}."
            f"\n  {held}\n{picked}  {put_away}"
        )
    return lines


@lru_cache(256)
def _piles(game: Sasanqua, size: int, hand: bytes, unplayed: bytes, owned: bytes) -> tuple[str, str]:
    """A player's hand and draw pile, and their other cards, from a count of each card in those."""
    playable = game.actions
    rest, shown = _tallied(game.ids, bytes(map(sub, unplayed[:playable], hand))), _tallied(game.ids, hand)
    if unseen := size - sum(hand):
        known = f"{shown}, and " if any(hand) else ""
        held = f"Hand: {known}{unseen} of these, the rest being the draw pile: {rest}."
    else:
        held = f"Hand: {shown}. Draw pile: {rest}."
    discards = _tallied(game.ids, bytes(map(sub, owned[:playable], unplayed)))
    return held, f"Discards: {discards}. Set aside: {_tallied(game.ids[playable:], owned[playable:])}."
