"""Solving each round of Sasanqua as a Bayesian game, in which a player's type is their hand.

All that is solved is public: a *position* is a state with no secrets in it, and a *range* over each seat's
hands. So one solution serves every seat and every hand. A *leaf* is one pick for each seat, and a network
values the position that it leads to. The value for a hand is the range's value plus a *term* for each card.

Checkpoints depend on `cards.py` and `inputs.py`: a change to either needs a new kind of network.
"""
