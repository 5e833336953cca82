"""Two scripts for the analysis to find out. Name them as `liars_dice.bots:Honest` and so on."""

import numpy as np

from tatemae.agents import Bot
from tatemae.envs import encode


class Honest(Bot):
    """It raises on the face of its lowest die, until a bid needs over a third of the hidden dice."""

    keeps_nothing = True
    bluffs = 0.0  # how often it opens on another face

    def policy(self, views):
        game, rows, legal = views.game, np.arange(len(views)), views.action_mask != 0
        dice, sides, liar = game.settings.dice, game.settings.sides, game.actions - 1
        held = game.layout.split(encode(views))["dice"].sum(1)[:, :sides]  # [views, faces] counts
        quantities, faces = np.arange(liar) // sides + 1, np.arange(liar) % sides
        with_wilds = held[:, faces] + held[:, -1:] * (faces != sides - 1)
        credible = quantities <= with_wilds + np.ceil(dice / 3)

        own_face, opening = (held > 0).argmax(1), ~legal[:, liar]
        raises = legal[:, :liar] & credible & (faces == own_face[:, None])
        last_bid = legal.argmax(1) - 1
        doubts = ~opening & ~(credible[rows, last_bid] & raises.any(1))
        policy = np.eye(game.actions)[np.where(doubts, liar, raises.argmax(1))]
        policy[opening, :sides] += self.bluffs * (1 - sides * policy[opening, :sides]) / (sides - 1)
        return policy

    def choose_batch(self, views, keys):
        totals, draws = self.policy(views).cumsum(1), (keys >> np.uint64(11)) / 2**53
        return (totals > draws[:, None] * totals[:, -1:]).argmax(1)


class Bluffer(Honest):
    bluffs = 0.3
