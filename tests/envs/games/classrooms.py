"""Short records of Sit Near You."""

from tatemae.envs import replay
from tests.envs.games.referees import CLUBS
from tests.envs.helpers import extended

THREES = [f"{club} {club} {club}" for club in CLUBS]
DEALS = {  # the centre, the removed cards, then each hand
    3: (
        "photo",
        "art photo",
        f"{THREES[0]} band band art photo",
        f"{THREES[1]} {THREES[3]} band",
        f"{THREES[2]} {THREES[4]} art",
    ),
    5: (
        None,
        "art art photo photo",
        *(f"{THREES[seat]} {club}" for seat, club in enumerate(["band", "band", "band", "art", "photo"])),
    ),
    6: ("photo", "art art photo photo band", *THREES[:5], "band band art"),
}


def deal(players=3, **changes):
    """Seats 0, 1, 2, ... have crushes in soccer, tennis, track, ... Seat 0 holds every soccer card."""
    centre, removed, *hands = DEALS[players]
    cards = {"centre": centre, "removed": removed.split(), "hands": [hand.split() for hand in hands]}
    return {"deal": {"first": 0, **cards, "crushes": list(CLUBS[:players]), **changes}}


def record(*events, players=3):
    return {"format": 1, "game": "sit_near_you", "players": players, "events": list(events)}


def after(moves="", players=3, **changes):
    """The position after the deal and some comma-separated moves."""
    return play(replay(record(deal(players, **changes), players=players)), moves)


def play(position, moves):
    for move in filter(None, moves.split(",")):
        position._play(move, roll=False)
    return position


def next_year(position, **changes):
    changes.setdefault("first", position.scores.index(max(position.scores)))
    return replay(extended(position.record(), deal(position.game.players, **changes)))


def play_on(position, *plans, until=lambda view: False):
    """Finish the year. Seat `i` makes the placements `plans[i]` first, and the rest keep out of their way.

    Players guess only when they must: they bet 1 that the next seat's crush is photo.
    """
    plans = [[f"place {move.strip()}" for move in plan.split(",") if move] for plan in plans]
    while position.player is not None and not until(view := position.view(position.player)):
        plan = plans[view.seat] if view.seat < len(plans) else []
        reserved = {move[-2:] for waiting in plans for move in waiting}
        order = ["pass", "bet 1", *(f"guess {(view.seat + k) % view.players} photo" for k in range(1, 6))]
        legal = view.legal_moves
        usual = [move for move in order + legal[::-1] if move in legal and move[-2:] not in reserved]
        play(position, plan.pop(0) if plan and view.phase == "place" else usual[0])
    return position
