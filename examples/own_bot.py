"""A bot written by hand, measured against `timid`.

From this folder, the command line knows it too: tatemae match sit_near_you own_bot:Matchmaker timid
"""

from tatemae.envs import sit_near_you_v0
from tatemae.eval import match


def beside(first: str, second: str) -> bool:
    return abs(ord(first[0]) - ord(second[0])) + abs(int(first[1]) - int(second[1])) == 1


class Matchmaker:
    """Sits beside its crush's club as soon as it can, and risks as little as the rules allow."""

    def choose(self, view: sit_near_you_v0.View) -> str:
        if view.phase == "bet":
            return "bet 1"
        if view.phase == "guess":
            return view.legal_moves[0]  # "pass", unless a guess is forced
        crush_squares = [square for square, (card, _) in view.board.items() if card == view.crush]
        own_square = view.seat_squares[view.seat]

        def worth(move: str) -> int:
            _, card, square = move.split()
            if card == "seat":
                return 2 if any(beside(square, other) for other in crush_squares) else -1
            return int(card == view.crush and (own_square is None or beside(square, own_square)))

        return max(view.legal_moves, key=worth)


if __name__ == "__main__":
    result = match("sit_near_you", Matchmaker(), "timid", players=4, games=200, seed=0)
    low, high = result.interval
    print(f"Matchmaker won {result.win_share:.0%} ({low:.0%} to {high:.0%}) of {result.games} games")
