"""Liar's Dice, described for Tatemae."""

from collections import Counter
from itertools import product
from typing import Annotated, ClassVar

from liars_dice import rules
from tatemae.envs.kit import (
    NONE,
    Game,
    InputError,
    Model,
    Options,
    Secrets,
    View,
    Whole,
    between,
    one_of,
    validate,
)


class LiarsDiceOptions(Options):
    dice: Annotated[int, between(1, rules.MAX_DICE)] = 1  # for each player
    sides: Annotated[int, between(2, rules.MAX_SIDES)] = 6


class LiarsDiceSecrets(Secrets):
    """All that the readers, the analysis and the attack `read` need."""

    field = "roll"
    distinct = False  # both players can roll the same

    def __init__(self, game):
        super().__init__(game)
        self.names = tuple(" ".join(map(str, faces)) for faces in game.rolls)
        self.weights = tuple(Counter(game.falls).values())  # "2 5" is twice as common as "5 5"


class LiarsDiceView(View):
    @property
    def dice(self):
        """Each seat's faces, or None where they are hidden."""
        return [None if roll == NONE else list(self.game.rolls[roll]) for roll in self._state.roll]

    @property
    def moves(self):
        """Every move so far, from seat 0 on."""
        return self.game.moves_in(self._state)


class RollEvent(Model):
    roll: tuple[list[Whole], list[Whole]]


class LiarsDice(Game):
    name, title = "liars_dice", "Liar's Dice"
    player_counts, default_players = range(rules.SEATS, rules.SEATS + 1), rules.SEATS
    options_class, reshaping_options = LiarsDiceOptions, ("dice", "sides")
    view_class, secrets_class = LiarsDiceView, LiarsDiceSecrets
    parts: ClassVar = {"presets": "liars_dice", "table": "liars_dice.table"}

    state_type, outcome_type, setup_fields = rules.STATE, rules.OUTCOME, rules.SETUP
    layout, secrets_layout = rules.LAYOUT, rules.SECRETS
    rules = rules

    def __init__(self, players=None, reward=None, **options):
        super().__init__(players, reward, **options)
        dice, faces = self.settings.dice, range(1, self.settings.sides + 1)
        self.falls = [tuple(sorted(fall)) for fall in product(faces, repeat=dice)]
        self.rolls = list(dict.fromkeys(self.falls))
        bids = product(range(1, self.players * dice + 1), faces)
        self.moves = [*(f"bid {quantity} {face}" for quantity, face in bids), "liar"]
        self.actions = len(self.moves)

    def fill_setup(self, setup):
        setup.dice, setup.sides = self.settings.dice, self.settings.sides
        setup.roll_of[: len(self.falls)] = [self.rolls.index(fall) for fall in self.falls]
        for roll, faces in enumerate(self.rolls):
            setup.faces[roll, : len(faces)] = [face - 1 for face in faces]

    def move_text(self, state, action):
        return self.moves[action]

    def parse_move(self, state, text):
        one_of("move", text, self.moves)
        return self.moves.index(text)

    def why_illegal(self, state, action):
        if state.turn == 0:
            return "there is no bid to doubt"
        return f'a bid must be higher than "{self.moves_in(state)[-1]}"'

    def parse_chance(self, state, event, outcome):
        for seat, faces in enumerate(validate(RollEvent, event).roll):
            if (faces := tuple(sorted(faces))) not in self.rolls:
                raise InputError(
                    f"a seat rolls a list of {self.settings.dice}, from 1 to {self.settings.sides}"
                )
            outcome.rolls[seat] = self.rolls.index(faces)

    def events(self, state):
        if state.roll[0] == NONE:
            return []
        moves = [
            {"player": turn % self.players, "move": move} for turn, move in enumerate(self.moves_in(state))
        ]
        return [{"roll": [list(self.rolls[roll]) for roll in state.roll]}, *moves]

    def moves_in(self, state):
        bids = [self.moves[bid] for bid in state.bids[: state.turn]]
        return [*bids, "liar"] if state.called else bids
