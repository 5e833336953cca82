"""Sit Near You in the short notation: for each year the centre card, a line a turn, and the crushes.

The placements show each hand, and the cards that nobody placed are the removed ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tatemae.envs.builtin.sit_near_you import history
from tatemae.envs.builtin.sit_near_you.notation import CARD_NAMES, SQUARE_NAMES
from tatemae.envs.builtin.sit_near_you.state import (
    CENTRE,
    CLUB_NAMES,
    COPIES,
    DEAL,
    GUESS,
    HAND_SIZE,
    PLACE,
    REMOVED,
)
from tatemae.envs.errors import InputError, one_of
from tatemae.envs.records.sheet import UNFINISHED, Line, Sheet
from tatemae.envs.words import counted

_FACTS = ("year", "centre", "first", "removed", "crushes")  # each starts a line, at most once a year
_JAPANESE = ("サッカー", "テニス", "陸上", "剣道", "バスケ", "吹奏楽", "美術", "写真", "席")
_IN_ENGLISH = dict(zip(_JAPANESE, CARD_NAMES, strict=True))
_A_TURN = 'a turn, such as "tennis b3" or "seat c2, guess Bo art 2"'


class _Turn(NamedTuple):
    line: Line
    mover: int | None  # if the line says who it was
    card: str
    square: str
    guess: list[str]  # its moves: none, the guess alone, or the guess and its bet


def read(lines: list[Line], sheet: Sheet) -> None:
    start = 0
    for end, line in enumerate(lines, 1):
        if line.key == "crushes" or end == len(lines):
            _Year(lines[start:end], sheet).play()
            start = end


class _Year:
    """The lines up to a year's crushes."""

    def __init__(self, lines: list[Line], sheet: Sheet) -> None:
        self.sheet, self.players, self.number = sheet, sheet.game.players, int(sheet.state.year) + 2
        self.opening, self.closing = lines[0], lines[-1]
        if sheet.position.winners is not None or sheet.state.phase != DEAL:
            ending = "is over" if sheet.position.winners else "has stopped in the middle of a year"
            raise self.opening.expected(f"no more play, as the game {ending}")
        self.facts: dict[str, Line] = {}
        self.turns: list[_Turn] = []
        self.held: dict[int, list[str]] = {}  # what was still in hand, if the game stopped in this year
        self.seen: dict[str, list[int]] = {club: [] for club in CLUB_NAMES}  # the line of each card
        self.taken: dict[str, Line] = {}  # by square
        self.centre: str | None = None
        self.removed: list[str] = []
        for line in lines:
            with line.blamed():
                self._add(line)

    def _add(self, line: Line) -> None:
        key = "centre" if line.key == "center" else line.key
        if key in _FACTS and self.facts.setdefault(key, line) is not line:
            raise line.expected(f'one "{key}" a year, and then the "crushes" that end year {self.number}')
        if key == "year" and line.words[1:] != [str(self.number)]:
            raise line.expected(f'"year {self.number}"')
        if key == "centre":
            if self.players == 5:
                raise line.expected("no centre card with five players")
            [self.centre] = self._dealt(_clubs(line, 1), line)
            self._take(SQUARE_NAMES[CENTRE], line)
        elif key == "removed":
            self.removed = self._dealt(_clubs(line, REMOVED[self.players]), line)
        elif key == "hand":
            if (seat := self.sheet.seat(line.words[1:2])) in self.held:
                raise line.expected(f"one hand for {self.sheet.who(seat)}")
            self.held[seat] = self._dealt([_club(word) for word in line.words[2:]], line)
        elif key not in _FACTS:
            self.turns.append(turn := _turn(line, self.sheet))
            self._take(turn.square, line)
            self._dealt([] if turn.card == "seat" else [turn.card], line)

    def _dealt(self, clubs: list[str], line: Line) -> list[str]:
        for club in clubs:
            if len(self.seen[club]) == COPIES:
                lines = ", ".join(map(str, self.seen[club]))
                raise InputError(f"expected another card, as the three of {club} are on lines {lines}")
            self.seen[club].append(line.number)
        return clubs

    def _take(self, square: str, line: Line) -> None:
        if self.taken.setdefault(square, line) is not line:
            raise InputError(f"expected an empty square, and line {self.taken[square].number} took {square}")

    def play(self) -> None:
        if self.centre is None and self.players != 5:
            raise self.opening.mistake(f'expected the centre card of year {self.number}, as "centre art"')
        first = self._first()
        if (empty := [square for square in SQUARE_NAMES if square not in self.taken]) and not self.held:
            raise self.closing.mistake(
                f"expected {counted(len(empty), 'more turn')} in year {self.number}, as nothing is on "
                f'{", ".join(empty)}. If the game stopped here, give each "hand PLAYER CLUBS"'
            )
        hands = self._hands(first)
        if "crushes" not in self.facts:
            raise self.closing.mistake(f"expected the crushes of year {self.number} after this line")
        unseen = [club for club, lines in self.seen.items() for _ in range(COPIES - len(lines))]
        deal = {"first": first, "centre": self.centre, "removed": self.removed or unseen, "hands": hands}
        with self.closing.blamed():
            crushes = _clubs(self.closing, self.players)
            self.sheet.position._apply_chance({"deal": deal | {"crushes": crushes}})
        for turn in self.turns:
            with turn.line.blamed():
                _play(turn, self.sheet)

    def _first(self) -> int:
        chips = self.sheet.position.scores
        richest = [seat for seat in range(self.players) if chips[seat] == max(chips)]
        choices = " or ".join(f'"first {self.sheet.call(seat)}"' for seat in richest)
        if not (line := self.facts.get("first")):
            if len(richest) > 1:
                raise self.opening.mistake(f"expected who starts year {self.number}: {choices}")
            return richest[0]
        with line.blamed():
            if (seat := self.sheet.seat(line.words[1:])) not in richest:
                raise line.expected(f"{choices}, as the richest player starts")
        return seat

    def _hands(self, first: int) -> list[list[str]]:
        """The hands that were dealt: what each player placed, and what they still held."""
        hands: list[list[str]] = [[] for _ in range(self.players)]
        size, seated = int(HAND_SIZE[self.players]), set[int]()
        for number, turn in enumerate(self.turns):
            who = self.sheet.who(seat := (first + number) % self.players)
            if turn.mover not in (None, seat):
                raise turn.line.expected(f"{who}'s turn")
            if turn.card == "seat" and seat in seated:
                raise turn.line.expected(f"a club card, as it is {who}'s turn and they have sat down")
            if turn.card != "seat" and len(hands[seat]) == size:
                raise turn.line.expected(f'"seat", as it is {who}\'s last turn and they have not sat down')
            if turn.card == "seat":
                seated.add(seat)
            else:
                hands[seat].append(turn.card)
        for seat, hand in enumerate(hands):
            if len(held := self.held.get(seat, [])) != size - len(hand):
                cards, who = counted(size - len(hand), "club"), self.sheet.call(seat)
                raise self.closing.mistake(f'expected "hand {who}" with {cards} before this, not {len(held)}')
            hand += held
        return hands


def _card(word: str) -> str:
    return _IN_ENGLISH.get(word.removesuffix("部"), word)


def _club(word: str) -> str:
    one_of("club", _card(word), CLUB_NAMES)
    return _card(word)


def _clubs(line: Line, count: int) -> list[str]:
    if len(line.words) != count + 1:
        raise line.expected(f'"{line.key}" and {counted(count, "club")}')
    return [_club(word) for word in line.words[1:]]


def _turn(line: Line, sheet: Sheet) -> _Turn:
    """A line reads `[PLAYER] [place] CARD SQUARE`, and then perhaps `[guess] PLAYER CLUB [bet] CHIPS`."""
    words = line.words
    squares = [at for at in range(1, len(words)) if words[at] in SQUARE_NAMES]
    if not squares:
        raise line.expected(f"{_A_TURN}, on a square from a1 to e5")
    at = next((at for at in squares if _card(words[at - 1]) in CARD_NAMES), squares[0])
    one_of("card", card := _card(words[at - 1]), CARD_NAMES)
    mover = words[: at - 1]
    if mover[-1:] == ["place"]:
        mover.pop()
    guess = [] if words[at + 1 :] in ([], ["pass"]) else _guess(line, words[at + 1 :], sheet)
    return _Turn(line, sheet.seat(mover) if mover else None, card, words[at], guess)


def _guess(line: Line, words: list[str], sheet: Sheet) -> list[str]:
    bet = [f"bet {words.pop()}"] if words[-1].isdecimal() else []
    if bet and words[-1:] == ["bet"]:
        words.pop()
    if words[:1] == ["guess"]:
        words.pop(0)
    if len(words) < 2 or not (bet or line.unfinished):
        raise line.expected('a guess with a player, a club and a bet, as in "seat c2, guess Bo art 2"')
    return [f"guess {sheet.seat(words[:-1])} {_club(words[-1])}", *bet]


def _play(turn: _Turn, sheet: Sheet) -> None:
    if sheet.state.phase != PLACE:
        raise turn.line.expected(f'no more turns after one that ends in "{UNFINISHED}"')
    who, chips = sheet.who(sheet.state.player), sheet.position.scores[sheet.state.player]
    sheet.play(f"place {turn.card} {turn.square}")
    may_guess = sheet.state.phase == GUESS
    if turn.guess and not may_guess:
        raise turn.line.expected(f"no guess, as {who} has {'nobody left to name' if chips else 'no chips'}")
    for move in turn.guess:
        sheet.play(move)
    if may_guess and not turn.guess and not turn.line.unfinished:
        try:
            sheet.play("pass")
        except InputError:
            raise turn.line.expected(f"a guess too, as {who} has yet to make one this year") from None


def write(sheet: Sheet) -> Iterator[str]:
    state, players = sheet.state, sheet.game.players
    chips = [0] * players
    for number, year in enumerate(history.years(state)):
        yield ""
        if year.centre:
            yield f"centre {year.centre}"
        if chips.count(max(chips)) > 1:
            yield f"first {sheet.call(year.first)}"
        lines = [_turn_text(turn, sheet) for turn in year.turns]
        if year.crushes is None and state.phase != PLACE:
            lines[-1] += f" {UNFINISHED}"
        yield from lines
        if year.crushes is None and state.empty:
            for seat in range(players):
                yield " ".join(["hand", sheet.call(seat), *history.club_list(state.hand[seat])])
        crushes = year.crushes or [CLUB_NAMES[club] for club in state.crush[:players]]
        yield " ".join(["crushes", *crushes])
        _add_chips(chips, year, int(state.options.new_chips[number]))


def _turn_text(turn: history.Turn, sheet: Sheet) -> str:
    if not (guess := turn.guess):
        return f"{turn.card} {turn.square}"
    named = f"{turn.card} {turn.square}, guess {sheet.call(guess.target)} {guess.club}"
    return f"{named} {guess.bet}" if guess.bet else named


def _add_chips(chips: list[int], year: history.Year, new_chips: int) -> None:
    """Add what each player gained or paid in a year."""
    for seat, bonus in enumerate(year.bonuses or ()):
        chips[seat] += new_chips + bonus
    for turn in year.turns:
        if turn.guess and turn.guess.winnings:
            chips[turn.player] += turn.guess.winnings
            chips[turn.guess.target] -= turn.guess.winnings
