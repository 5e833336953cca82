"""Both games again, in plain Python and from the rules pages, to hold the compiled rules against.

A referee follows a record's events. `public()` and `private(seat)` say what a view's fields should be.
"""

from collections import Counter
from functools import cache

from tatemae.envs.records.reading import positions

CLUBS = ("soccer", "tennis", "track", "kendo", "basketball", "band", "art", "photo")
SQUARES = [column + row for row in "12345" for column in "abcde"]


@cache
def around(square, steps):
    """The squares beside this one (1 step), or diagonal to it (2)."""
    gaps = {other: [abs(ord(a) - ord(b)) for a, b in zip(square, other, strict=True)] for other in SQUARES}
    return [other for other, gap in gaps.items() if max(gap) == 1 and sum(gap) == steps]


def best(standings):
    return tuple(seat for seat, standing in enumerate(standings) if standing == max(standings))


def follow(record, referee):
    """Yield the position after each event, with the referee brought to the same point."""
    played = positions(record)
    next(played)
    for event, position in zip(record["events"], played, strict=True):
        if "move" in event:
            assert event["player"] == referee.player
            referee.play(*event["move"].split())
        else:
            ((kind, outcome),) = event.items()
            getattr(referee, kind)(**outcome)
        yield position


class Classroom:
    def __init__(self, game):
        self.seats = range(game.players)
        self.chips, self.year, self.winners = [0] * game.players, 0, None
        rulebook = {"years": 3, "beside_bonus": [2, 3, 5], "diagonal_bonus": 1, "far_penalty": 1}
        self.rules = rulebook | {"new_chips": [2, 1, 1], "duty_to_guess": True} | game.stored_options()

    def deal(self, first, centre, removed, hands, crushes):
        assert first in best(self.chips)
        assert Counter(sum(hands, removed + [centre] * bool(centre))) == dict.fromkeys(CLUBS, 3)
        assert max(Counter(removed).values()) < 3 and len(set(crushes)) == len(self.seats)
        self.year += 1
        self.chips = [chips + self.rules["new_chips"][self.year - 1] for chips in self.chips]
        self.player, self.phase, self.crushes = first, "place", crushes
        self.board = {"c3": (centre, None)} if centre else {}
        self.hands = [[*hand, "seat"] for hand in hands]
        self.sat, self.exposed, self.guessed, self.wrong = {}, set(), set(), set()

    def targets(self):
        return [seat for seat in self.seats if seat != self.player and seat not in self.exposed]

    def legal(self):
        hand = self.hands[self.player]
        if self.phase == "place":
            return {
                f"place {card} {square}" for card in hand for square in SQUARES if square not in self.board
            }
        if self.phase == "bet":
            return {f"bet {chips + 1}" for chips in range(self.chips[self.player])}
        guesses = {f"guess {seat} {club}" for seat in self.targets() for club in CLUBS}
        may_pass = hand or self.player in self.guessed or not self.rules["duty_to_guess"]
        return guesses | {"pass"} if may_pass else guesses

    def play(self, verb, *words):
        me = self.player
        if verb == "place":
            card, square = words
            self.hands[me].remove(card)
            self.board[square] = (card, me)
            if card == "seat":
                self.sat[me] = square
            if self.chips[me] and self.targets():
                self.phase = "guess"
                return
        elif verb == "guess":
            self.named, self.phase = (int(words[0]), words[1]), "bet"
            return
        elif verb == "bet":
            (target, club), bet = self.named, int(words[0])
            self.guessed.add(me)
            if self.crushes[target] == club:
                self.exposed.add(target)
                moved = min(bet, self.chips[target])
            else:
                self.wrong.add(self.named)
                moved = -bet
            self.chips[me] += moved
            self.chips[target] -= moved
        self.player, self.phase = (me + 1) % len(self.seats), "place"
        if len(self.board) == 25:
            self.end_year()

    def end_year(self):
        for seat in set(self.seats) - self.exposed:
            beside, diagonal = (
                any(self.board[square][0] == self.crushes[seat] for square in around(self.sat[seat], steps))
                for steps in (1, 2)
            )
            bonus = self.rules["diagonal_bonus"] if diagonal else -self.rules["far_penalty"]
            bonus = self.rules["beside_bonus"][self.year - 1] if beside else bonus
            self.chips[seat] = max(self.chips[seat] + bonus, 0)
        self.player, self.phase = None, "deal"
        self.winners = best(self.chips) if self.year == self.rules["years"] else None

    def public(self):
        return {
            "year": self.year,
            "phase": self.phase,
            "board": self.board,
            "chips": tuple(self.chips),
            "scores": tuple(self.chips),
            "exposed": tuple(seat in self.exposed for seat in self.seats),
            "has_guessed": tuple(seat in self.guessed for seat in self.seats),
            "turns_left": tuple(map(len, self.hands)),
            "seat_squares": tuple(map(self.sat.get, self.seats)),
            "ruled_out": tuple(
                tuple(club for club in CLUBS if (seat, club) in self.wrong) for seat in self.seats
            ),
        }

    def private(self, me):
        shown = self.seats if self.phase == "deal" else {me, *self.exposed}
        return {
            "hand": tuple(sorted((card for card in self.hands[me] if card != "seat"), key=CLUBS.index)),
            "crush": self.crushes[me],
            "crushes": tuple(self.crushes[seat] if seat in shown else None for seat in self.seats),
        }


# The dealer's numbers for each side's cells 1 to 9.
SOUTH, WEST, NORTH, EAST = "123456789", "369258147", "987654321", "741852963"


class Garden:
    def __init__(self, game):
        self.deck, self.seats = game.deck, range(game.players)
        self.cards = {card.id: card for card in game.deck.cards}
        self.sides = {2: [SOUTH, NORTH], 3: [SOUTH, WEST, NORTH], 4: [SOUTH, WEST, NORTH, EAST]}[game.players]
        self.hands = [self.wave(0) for _ in self.seats]
        self.piles, self.discards, self.aside = ([[] for _ in self.seats] for _ in range(3))
        self.picks, self.winners = [], None

    def wave(self, number):
        return [card.id for card in self.deck.cards if card.wave == number for _ in range(card.count)]

    def kind(self, card):
        return card and self.cards[card].kind

    def deal(self, supply):
        assert Counter(supply) == Counter(self.wave(1) + self.wave(2) + self.wave(3))
        assert supply == sorted(supply, key=lambda card: self.cards[card].wave)
        self.field, self.supply = dict(zip(SOUTH, supply, strict=False)), supply[9:]

    def draw(self, player, cards):
        assert player == self.hands.index([])
        pile, discards = self.piles[player], self.discards[player]
        assert len(cards) == min(5, len(pile + discards))
        if len(pile) < 5:
            assert Counter(pile) <= Counter(cards)
            pile += discards
            discards.clear()
        for card in cards:
            pile.remove(card)
        self.hands[player] = list(cards)

    @property
    def player(self):
        return len(self.picks) if all(self.hands) and not self.winners else None

    def legal(self):
        return {f"play {card}" for card in self.hands[self.player]}

    def play(self, _, card):
        self.picks.append(card)
        if len(self.picks) < len(self.seats):
            return
        for seat, pick in enumerate(self.picks):
            self.hands[seat].remove(pick)
            self.discards[seat].append(pick)
            for cycle in self.cards[pick].moves:
                cells = [self.sides[seat][cell - 1] for cell in cycle]
                self.field |= {
                    to: self.field[at] for at, to in zip(cells, cells[1:] + cells[:1], strict=True)
                }
        for seat, pick in enumerate(self.picks):
            if self.kind(pick) == "take":
                self.take(seat)
        self.picks = []
        if None in self.field.values():
            self.end()

    def take(self, seat):
        side = self.sides[seat]
        near = [side[cell - 1] for cell in self.deck.withered_cells]
        withered = [cell for cell in near if self.kind(self.field[cell]) == "withered"]
        for cell in withered:
            self.gain(seat, cell)
        self.gain(seat - 1 if withered else seat, side[7])
        for cell in self.deck.refill_order:
            if self.supply and not self.field[side[cell - 1]]:
                self.field[side[cell - 1]] = self.supply.pop(0)

    def gain(self, seat, cell):
        if card := self.field[cell]:
            (self.discards if self.kind(card) in ("take", "shift", "swap") else self.aside)[seat].append(card)
        self.field[cell] = None

    def end(self):
        for cell, card in self.field.items():
            if self.kind(card) == "withered" and not self.cards[card].stays_at_end:
                self.gain(-1, cell)
        givers = [seat for seat in self.seats if "transfer" in map(self.kind, self.aside[seat])]
        for seat, card in [
            (s, card) for s in givers for card in self.aside[s] if self.kind(card) == "withered"
        ]:
            self.aside[seat].remove(card)
            self.aside[seat - 1].append(card)
        self.winners = best([(self.score(seat), len(self.owned(seat))) for seat in self.seats])

    def owned(self, seat):
        return self.hands[seat] + self.piles[seat] + self.discards[seat] + self.aside[seat]

    def score(self, seat):
        cards = [self.cards[card] for card in self.owned(seat)]
        raised = (
            ("take", "shift", "swap", "transfer") if any(card.kind == "upgrade" for card in cards) else ()
        )
        return sum(3 if c.wave and c.kind in raised and c.points in (1, 2) else c.points for c in cards)

    def ordered(self, cards):
        order = sorted(self.cards, key=lambda card: self.kind(card) not in ("take", "shift", "swap"))
        return tuple(sorted(cards, key=order.index))

    def public(self):
        return {
            "scores": tuple(map(self.score, self.seats)),
            "hand_sizes": tuple(map(len, self.hands)),
            "owned": tuple(self.ordered(self.owned(seat)) for seat in self.seats),
            "unplayed": tuple(self.ordered(self.hands[seat] + self.piles[seat]) for seat in self.seats),
            "discards": tuple(map(self.ordered, self.discards)),
            "supply_left": len(self.supply),
        }

    def private(self, me):
        return {
            "field": tuple(self.field[cell] for cell in self.sides[me]),
            "hand": self.ordered(self.hands[me]),
            "pick": self.picks[me] if me < len(self.picks) else None,
        }
