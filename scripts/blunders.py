"""Blunders in Sit Near You that a person would see, judged from a view's public fields and the rulebook.

    python scripts/blunders.py [BOT [GAMES [PLAYERS [SEED]]]]

counts them in self-play.
"""

import sys
from collections import Counter
from itertools import permutations

import numpy as np

from tatemae import agents
from tatemae.envs import make_batch

CLUBS = ("soccer", "tennis", "track", "kendo", "basketball", "band", "art", "photo")
KINDS = {
    "dominated": "last moves",
    "risked a certain win": "certain wins",
    "named a club known to be wrong": "guesses",
}


def last_bonus(view, seat, club):
    """What the seat gains when the third year ends, if that is its crush."""
    column, row = view.seat_squares[seat]
    steps = [
        (abs(ord(square[0]) - ord(column)), abs(int(square[1]) - int(row)))
        for square, (card, _) in view.board.items()
        if card == club
    ]
    return 5 if (0, 1) in steps or (1, 0) in steps else 1 if (1, 1) in steps else -1


def last_moves(view):
    """Each way to end the game from its last guess, and its win share under each possible deal of crushes."""
    me, seats, shown, wrong = view.seat, range(view.players), view.crushes, view.ruled_out
    hidden = [seat for seat in seats if shown[seat] is None]
    deals = [
        [CLUBS.index(shown[seat] or dealt[hidden.index(seat)]) for seat in seats]
        for dealt in permutations([club for club in CLUBS if club not in shown], len(hidden))
        if not any(club in wrong[seat] for seat, club in zip(hidden, dealt, strict=True))
    ]
    deals, chips = np.array(deals), np.array(view.chips)
    worth = np.array([[last_bonus(view, seat, club) for club in CLUBS] for seat in seats])
    bonus = worth[seats, deals] * ~np.array(view.exposed)

    def share(final):
        final = final.clip(min=0)
        winning = final == final.max(1, keepdims=True)
        return winning[:, me] / winning.sum(1)

    shares = {}
    for move in view.legal_moves:
        if move == "pass":
            shares[move,] = share(chips + bonus)
            continue
        _, target, club = move.split()
        target = int(target)
        right = deals[:, target] == CLUBS.index(club)
        for bet in range(1, chips[me] + 1):
            final, won = chips + bonus, np.where(right, min(bet, chips[target]), -bet)
            final[:, me] += won
            final[:, target] -= won + right * bonus[:, target]
            shares[move, f"bet {bet}"] = share(final)
    return shares


def is_dominated(shares, move):
    others = np.array(list(shares.values()))
    return bool(((others >= shares[move]).all(1) & (others > shares[move]).any(1)).any())


def everyone_knows_is_wrong(view, move):
    _, target, club = move.split()
    shown = {crush for crush, exposed in zip(view.crushes, view.exposed, strict=True) if exposed}
    return club in shown or club in view.ruled_out[int(target)]


def is_last_guess(view):
    return view.year == 3 and view.phase == "guess" and not any(view.turns_left)


def count_blunders(name, games=500, players=4, seed=0):
    """A count for each of the keys and values of KINDS."""
    bot, counts = agents.load(name, "sit_near_you"), Counter()
    batch = make_batch("sit_near_you", games, players=players, seed=seed, restart=False)
    step, keys, endings = batch.reset(), np.random.default_rng(seed), {}
    while not step.done.all():
        playing, actions = np.flatnonzero(~step.done), np.zeros(games, int)
        views = batch.views(playing)
        actions[playing] = bot.choose_batch(views, keys.integers(2**63, size=len(playing), dtype=np.uint64))
        for game, view in zip(playing, views, strict=True):
            if view.phase == "place":
                continue
            move = view.move(actions[game])
            if move.startswith("guess"):
                counts["guesses"] += 1
                counts["named a club known to be wrong"] += everyone_knows_is_wrong(view, move)
            if is_last_guess(view):
                endings[game] = last_moves(view), []
            if game in endings:
                endings[game][1].append(move)
        step = batch.step(actions)
    for shares, moves in endings.values():
        certain = {move for move, share in shares.items() if (share == 1).all()}
        counts["last moves"] += 1
        counts["dominated"] += is_dominated(shares, tuple(moves))
        counts["certain wins"] += bool(certain)
        counts["risked a certain win"] += bool(certain) and tuple(moves) not in certain
    return counts


if __name__ == "__main__":
    found = count_blunders(*sys.argv[1:2] or ["champion"], *map(int, sys.argv[2:]))
    for kind, chances in KINDS.items():
        print(f"{kind}: {found[kind]:,} of {found[chances]:,} {chances}")
