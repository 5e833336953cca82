"""Positions of Sit Near You in which wrong guesses have left one club for a rival's crush.

Run this file to see how often a bot, by default the champion, takes what is on offer.
"""

import random
import sys
from itertools import count, islice

from scipy.stats import binomtest

from tatemae import agents
from tatemae.envs import make_batch
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES as CLUBS


def certain_positions():
    """Endless (position, the target's seat), in which the seat to move may guess, and both have chips."""
    for seed in count():
        chooser, players, year = random.Random(seed), 3 + seed % 4, 1 + seed // 4 % 2
        batch = make_batch("sit_near_you", 1, players=players, seed=seed)
        batch.reset()
        position, (guesser, target) = batch.position(0), chooser.sample(range(players), 2)
        placer = agents.load(chooser.choice(["timid", "heuristic"]), "sit_near_you", seed=seed)
        while (view := position.view(position.player)).year <= year:
            if view.year < year or view.phase == "place":
                position.play(placer.choose(view))
                continue
            crushes = [position.view(seat).crush for seat in range(players)]
            known = {crushes[guesser], crushes[target], *view.ruled_out[target]}
            doubts = [club for club in CLUBS if club not in known]
            if view.phase == "bet":
                position.play(chooser.choice(view.legal_moves[:3]) if view.seat == target else "bet 1")
            elif view.seat == guesser and not doubts and view.chips[target]:
                yield position, target
                break
            elif view.seat == target:  # a wrong guess hands chips back, so that the others can go on
                poorest = min((seat for seat in range(players) if seat != target), key=view.chips.__getitem__)
                wrong = f"guess {poorest} {chooser.choice([c for c in CLUBS if c != crushes[poorest]])}"
                position.play(wrong if view.chips[target] > 2 or "pass" not in view.legal_moves else "pass")
            elif doubts or "pass" not in view.legal_moves:
                position.play(f"guess {target} {chooser.choice(doubts or [crushes[guesser]])}")
            else:
                position.play("pass")


def takes_it_all(name, positions=200):
    """For each position, whether the bot names the crush, and bets at least as much as can be won."""
    bot, taken = agents.load(name, "sit_near_you", seed=0), []
    for position, target in islice(certain_positions(), positions):
        view = position.view(position.player)
        right = view.move(bot.choose(view)) == f"guess {target} {position.view(target).crush}"
        if right:
            position.play(f"guess {target} {position.view(target).crush}")
            betting = position.view(view.seat)
            bet = int(betting.move(bot.choose(betting)).split()[1])
        taken.append(right and bet >= min(view.chips[view.seat], view.chips[target]))
    return taken


if __name__ == "__main__":
    taken = takes_it_all(sys.argv[1] if sys.argv[1:] else "champion")
    low, high = binomtest(sum(taken), len(taken)).proportion_ci(method="wilson")
    print(f"{sum(taken)} of {len(taken)} ({low:.1%} to {high:.1%})")
