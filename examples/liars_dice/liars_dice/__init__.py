"""Liar's Dice for two, with the rules and the action numbers of OpenSpiel's `liars_dice`.

Each player rolls some dice in secret. In turn they raise a bid, such as "bid 2 5", that at least two of all
the dice show a five. The highest face is wild. A player may instead say "liar": the dice are then shown, and
the bidder wins if the bid was true.
"""
