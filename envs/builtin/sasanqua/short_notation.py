"""Sasanqua in the short notation: the field, and then a line a round, with the picks and the new cards.

A hand is played out before the next is drawn, so the picks show every draw but the last.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, cast

from tatemae.envs.builtin.sasanqua import history
from tatemae.envs.builtin.sasanqua.game import Sasanqua
from tatemae.envs.builtin.sasanqua.state import CELLS, DRAW_SIZE
from tatemae.envs.builtin.sasanqua.view import SasanquaView
from tatemae.envs.engine.state import CHANCE, NONE
from tatemae.envs.errors import one_of
from tatemae.envs.records.reading import positions
from tatemae.envs.records.sheet import UNFINISHED, Line, Sheet, as_word
from tatemae.envs.words import counted

_KEYS = ("field", "round", "new", "hand", "hands", "supply")


class _Round(NamedTuple):
    line: Line
    picks: list[str]  # by seat
    new: list[str]  # the cards that filled the gaps, in order


def read(lines: list[Line], sheet: Sheet) -> None:
    if lines:
        _Play(lines, sheet).play()


class _Play:
    """The supply and each draw are made to fit the later lines as far as those are possible.

    A card that cannot be fitted is left out, so that it is refused on its own line, and in its turn.
    """

    def __init__(self, lines: list[Line], sheet: Sheet) -> None:
        self.sheet, self.game = sheet, cast(Sasanqua, sheet.game)
        self.waves = {card.id: card.wave for card in self.game.cards}
        self.opening, self.closing = lines[0], lines[-1]
        with self.opening.blamed():
            if self.opening.key != "field":
                raise self.opening.expected('"field" and its nine cards, as the dealer sees them')
            self.field = self._cards(self.opening.words[1:])
        self.rounds: list[_Round] = []
        self.held: dict[int, tuple[Line, list[str]]] = {}  # by seat, the cards left in hand at the end
        self.hands_unknown = False
        self.rest: tuple[Line, list[str]] | None = None  # of the supply, if the game stopped early
        for line in lines[1:]:
            with line.blamed():
                self._add(line)
        new = chain.from_iterable(each.new for each in self.rounds)
        self.supply = self._supply([*self.field, *new, *(self.rest[1] if self.rest else ())])

    def _add(self, line: Line) -> None:
        stopped = bool(self.rounds) and self.rounds[-1].line.unfinished
        if line.key == "hand":
            if (seat := self.sheet.seat(line.words[1:2])) in self.held:
                raise line.expected(f"one hand for {self.sheet.who(seat)}")
            self.held[seat] = line, self._cards(line.words[2:])
        elif line.key == "hands" and line.words[1:] == ["unknown"]:
            self.hands_unknown = True
        elif line.key == "supply" and not self.rest:
            self.rest = line, self._cards(line.words[1:])
        elif self.held or self.hands_unknown or self.rest or stopped:
            raise line.expected('"hand PLAYER CARDS" or "hands unknown", as the rounds have ended')
        else:
            self.rounds.append(self._round(line))

    def _round(self, line: Line) -> _Round:
        """A line reads `[round NUMBER] PICKS`, and then perhaps `[new] CARDS`."""
        words, players = line.words, self.game.players
        if line.key == "round":
            if words[1:2] != [str(number := len(self.rounds) + 1)]:
                raise line.expected(f"round {number}")
            words = words[2:]
        picks, new = words[:players], words[players:]
        if ("new" in picks and "new" not in self.waves) or (len(picks) < players) != line.unfinished:
            order = ", ".join(map(self.sheet.who, range(players)))
            raise line.expected(f'a pick for each of {order}, and then any "new" cards')
        return _Round(line, self._cards(picks), self._cards(new[1:] if new[:1] == ["new"] else new))

    def _cards(self, words: list[str]) -> list[str]:
        for word in words:
            one_of("card", word, self.waves)
        return words

    def _supply(self, typed: list[str]) -> list[str]:
        cards = sorted((card for card in self.game.cards if card.wave), key=lambda card: card.wave)
        supply = [card.id for card in cards for _ in range(card.count)]
        for place, card in enumerate(typed):
            if card not in supply[place:] or self.waves[card] != self.waves[supply[place]]:
                break
            supply.insert(place, supply.pop(supply.index(card, place)))
        return supply

    def play(self) -> None:
        sheet, state = self.sheet, self.sheet.state
        sheet.position._apply_chance({"deal": {"supply": self.supply}})
        self._check_dealt(self.opening, self.field, 0, CELLS, "on the field")
        for line, picks, new in self.rounds:
            if sheet.position.winners is not None:
                raise line.expected("no more rounds, as the field has run short and the game is over")
            while state.player == CHANCE:
                self._draw()
            dealt = int(state.dealt)
            for seat, card in enumerate(picks):
                if card not in (view := _view(sheet, seat)).hand:
                    could = ", ".join(dict.fromkeys(_could_hold(view)))
                    raise line.mistake(f'{sheet.who(seat)} cannot have "{card}" in hand: expected {could}')
                sheet.play(f"play {card}")
            self._check_dealt(line, new, dealt, int(state.dealt), 'after "new", for the gaps that takes left')
        while any(state.player == CHANCE and not state.hand_size[seat] for seat in self.held):
            self._draw()
        self._check_rest()
        for seat in range(self.game.players):
            self._check_hand(seat)

    def _draw(self) -> None:
        """The next hand: the end of the draw pile if that is short, and then what its player showed."""
        view = _view(self.sheet, 0)
        seat, now = view.hand_sizes.index(0), int(self.sheet.state.rounds)
        shown = [card for each in self.rounds[now : now + DRAW_SIZE] for card in each.picks[seat : seat + 1]]
        shown += self.held[seat][1] if seat in self.held else []
        certain, pile = Counter[str](), Counter(view.unplayed[seat])
        if pile.total() < DRAW_SIZE:
            certain, pile = pile, Counter(view.discards[seat])
        hand, size = list(certain.elements()), min(DRAW_SIZE, certain.total() + pile.total())
        for card in shown[:size]:
            if certain[card]:
                certain[card] -= 1
            elif pile[card] and len(hand) < size:
                pile[card] -= 1
                hand.append(card)
            else:
                break
        cards = [*hand, *pile.elements()][:size]
        self.sheet.position._apply_chance({"draw": {"player": seat, "cards": cards}})

    def _check_dealt(self, line: Line, typed: list[str], start: int, end: int, where: str) -> None:
        """The typed cards must be those that left the supply."""
        for place, card in zip(range(start, end), typed, strict=False):
            if card != self.supply[place]:
                wave = self.waves[self.supply[place]]
                left = ", ".join(dict.fromkeys(c for c in self.supply[place:] if self.waves[c] == wave))
                raise line.mistake(f'"{card}" cannot come next: expected what is left of wave {wave}: {left}')
        if len(typed) != end - start:
            raise line.mistake(f"expected {counted(end - start, 'card')} {where}, not {len(typed)}")

    def _check_rest(self) -> None:
        dealt = int(self.sheet.state.dealt)
        if self.rest:
            self._check_dealt(*self.rest, dealt, len(self.supply), "left in the supply")
        elif dealt < len(self.supply):
            raise self.closing.mistake(
                f"expected more rounds, as the supply has {counted(len(self.supply) - dealt, 'card')} left. "
                'If the game stopped here, give them in order after "supply"'
            )

    def _check_hand(self, seat: int) -> None:
        """What nobody played must be typed in, or follow from the rules, or be marked as made up."""
        view, who, state = _view(self.sheet, seat), self.sheet.who(seat), self.sheet.state
        left, hidden = _left_in_hand(view), _hidden(view)
        wanted = f"the {counted(len(left), 'card')} left in {who}'s hand"
        if seat in self.held:
            line, typed = self.held[seat]
            if sorted(typed) != left:
                sure = [card for card in view.known[seat] if card in left]
                among = f", from {', '.join(_could_hold(view))}" if left else ""
                raise line.expected(wanted + among + (f" (with {', '.join(sure)})" if sure else ""))
        elif hidden:
            rounds = range(state.drawn_at[seat], state.rounds + (view.pick is not None))
            if not (self.hands_unknown and rounds):
                raise self.closing.mistake(
                    f'expected {wanted} after this line, as "hand {self.sheet.call(seat)} CARDS". '
                    'If nobody noted them, write "hands unknown"'
                )
            decisions = (round_ * self.game.players + seat for round_ in rounds)
            self.sheet.notes += ({"decision": each, "seat": seat, "made_up": hidden} for each in decisions)


def _view(sheet: Sheet, seat: int) -> SasanquaView:
    return cast(SasanquaView, sheet.position.view(seat))


def _could_hold(view: SasanquaView) -> tuple[str, ...]:
    """The cards that, as far as the table can tell, may be in the seat's hand."""
    known = view.known[view.seat]
    return known if len(known) == view.hand_sizes[view.seat] else view.unplayed[view.seat]


def _left_in_hand(view: SasanquaView) -> list[str]:
    """The hand, without a pick that has yet to be revealed."""
    return sorted((Counter(view.hand) - Counter([view.pick or ""])).elements())


def _hidden(view: SasanquaView) -> list[str]:
    """The cards left in the seat's hand that could have been others."""
    shown = Counter(view.known[view.seat]) | Counter([view.pick or ""])
    hidden, pile = Counter(view.hand) - shown, Counter(view.unplayed[view.seat]) - shown
    return [] if len(pile) == 1 or hidden == pile else sorted(hidden.elements())


def write(sheet: Sheet) -> Iterator[str]:
    game, state = cast(Sasanqua, sheet.game), sheet.state
    if not state.dealt:
        return
    supply = [as_word(game.cards[card].id, _KEYS) for card in state.supply if card != NONE]
    # By the number of rounds played, how many cards had left the supply.
    dealt = {int(each._state.rounds): int(each._state.dealt) for each in positions(sheet.position.record())}
    yield ""
    yield "field " + ", ".join(" ".join(supply[row : row + 3]) for row in range(0, CELLS, 3))
    for number, round_ in enumerate(history.rounds(history.round_log(game.ids, state))):
        picks = " ".join(as_word(card, _KEYS) for card in round_.picks)
        new = " ".join(supply[dealt[number] : dealt[number + 1]])
        yield f"{picks}, new {new}" if new else picks
    views = [_view(sheet, seat) for seat in range(game.players)]
    if picked := [as_word(view.pick, _KEYS) for view in views if view.pick]:
        yield " ".join([*picked, UNFINISHED])
    for view in views:
        just_drawn = state.rounds and state.drawn_at[view.seat] == state.rounds
        if just_drawn or _hidden(view):
            cards = (as_word(card, _KEYS) for card in _left_in_hand(view))
            yield " ".join(["hand", sheet.call(view.seat), *cards])
    if state.dealt < len(supply):
        yield " ".join(["supply", *supply[state.dealt :]])
