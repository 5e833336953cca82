"""Kuhn poker in plain English."""

from tatemae.envs.builtin.kuhn_poker.state import CARD_NAMES
from tatemae.envs.builtin.kuhn_poker.view import KuhnPokerView
from tatemae.envs.engine.state import NONE
from tatemae.envs.words import counted, who


def rules(view: KuhnPokerView) -> str:
    return f"""\
Kuhn poker has one each of these cards, from low to high: {", ".join(CARD_NAMES[: view.players + 1])}. \
Everyone puts a chip in the pot and is dealt one secret card. From player_0 on, each passes or bets one more \
chip. After the first bet every other player moves once more: "bet" calls, and "pass" folds. The highest \
card that has not folded takes the pot."""


def situation(view: KuhnPokerView) -> str:
    return "\n".join(
        f"{who(view, seat)}: card {'unknown' if card == NONE else CARD_NAMES[card]}; "
        f"{counted(view.stakes[seat], 'chip')} in the pot."
        for seat, card in enumerate(view._state.card[: view.players])
    )


def history(view: KuhnPokerView) -> str:
    return "\n".join(f"player_{turn % view.players} chose to {move}." for turn, move in enumerate(view.moves))


def compact(view: KuhnPokerView) -> str:
    moves = [f"{turn % view.players} {move}" for turn, move in enumerate(view.moves)]
    return "\n".join([*moves, f"Card: {view.card or 'none'}"])
