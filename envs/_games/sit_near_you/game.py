"""Sit Near You, described for the adapters."""

from typing import Any

from tatemae.envs._core.game import Event, Game
from tatemae.envs._games.sit_near_you import history, kernels, notation, recall, tensor
from tatemae.envs._games.sit_near_you.state import ACTIONS, DEAL_OUTCOME, STATE
from tatemae.envs._games.sit_near_you.view import SitNearYouView


class SitNearYou(Game):
    name = "sit_near_you"
    title = "Sit Near You"
    player_counts = range(3, 7)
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

    def move_text(self, state: Any, action: int) -> str:
        return notation.move_text(state, action)

    def parse_move(self, state: Any, text: str) -> int:
        return notation.parse_move(state, text)

    def why_illegal(self, state: Any, action: int) -> str:
        return notation.why_illegal(state, action)

    def parse_chance(self, state: Any, event: Event, outcome: Any) -> None:
        history.parse_deal(state, event, outcome)

    def events(self, state: Any) -> list[Event]:
        return history.events(state)
