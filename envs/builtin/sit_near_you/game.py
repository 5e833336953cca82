"""Sit Near You, described for the adapters."""

from typing import Any

from tatemae.envs.builtin.sit_near_you import history, kernels, notation, recall, tensor
from tatemae.envs.builtin.sit_near_you.house_rules import HouseRules
from tatemae.envs.builtin.sit_near_you.state import ACTIONS, DEAL_OUTCOME, STATE, YEARS
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView
from tatemae.envs.engine.game import Event, Game


class SitNearYou(Game):
    name = "sit_near_you"
    title = "Sit Near You"
    player_counts = range(3, 7)
    options_class = HouseRules
    settings: HouseRules
    unsaid_move = "pass"
    naming_verbs = ("guess",)

    rules = kernels
    secrets_class = recall.SitNearYouSecrets
    recall = recall
    state_type = STATE
    outcome_type = DEAL_OUTCOME
    view_class = SitNearYouView

    actions = ACTIONS
    layout = tensor.LAYOUT
    secrets_layout = tensor.SECRETS
    bounds = tensor.BOUNDS
    scale = tensor.SCALE

    def __init__(self, players: int | None = None, reward: str = "win", **options: Any) -> None:
        super().__init__(players, reward, **options)
        self.settings.check_chips(self.players)

    def fill_setup(self, setup: Any) -> None:
        for name, value in self.settings.whole().items():
            padding = [0] * (YEARS - self.settings.years)
            setup.fresh_state.options[name] = value + padding if isinstance(value, list) else value

    def stored_options(self) -> dict[str, Any]:
        return self.settings.changed()

    def move_text(self, state: Any, action: int) -> str:
        return notation.move_texts(state, [action])[0]

    def _move_texts(self, state: Any, actions: list[int]) -> list[str]:
        if type(self).move_text is not SitNearYou.move_text:  # a subclass words them itself
            return super()._move_texts(state, actions)
        return notation.move_texts(state, actions)

    def parse_move(self, state: Any, text: str) -> int:
        return notation.parse_move(state, text)

    def why_illegal(self, state: Any, action: int) -> str:
        return notation.why_illegal(state, action)

    def parse_chance(self, state: Any, event: Event, outcome: Any) -> None:
        history.parse_deal(state, event, outcome)

    def events(self, state: Any) -> list[Event]:
        return history.events(state)
