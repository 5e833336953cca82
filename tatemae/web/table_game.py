"""One game at the table. It never changes: a move gives a new one."""

import copy
import time
from collections.abc import Sequence
from typing import Any

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.view import View
from tatemae.envs.errors import IllegalMove, whole_number
from tatemae.envs.records.reading import parse_record, positions
from tatemae.envs.words import tidy
from tatemae.web.games import Json, presenter
from tatemae.web.refusal import Refusal
from tatemae.web.roster import ADVISER, as_it_was, is_advised
from tatemae.web.seating import Begun, Pick, Seating


def seconds_until(deadline: float | None) -> float | None:
    """Pages count down from this, as a device's own clock may be wrong."""
    return None if deadline is None else max(deadline - time.time(), 0)


class TableGame:
    """A record, with its position after each event. Without a seating it can only be looked at."""

    def __init__(self, data: Json, seating: Seating | None = None) -> None:
        record, game = parse_record(data)
        self.presenter = presenter(game.id)
        self.game = make_game(**game.spec() | {"reward": seating.reward}) if seating else game
        self.names, self.seating, self.study = record.names, seating, record.study
        self.notes: list[Json] = list(record.notes or ())
        self.person = seating.person if seating else None
        self.guests = seating.guests if seating else {}
        self.hints = seating is None or seating.hints
        self.terms = seating.study if seating else None
        self._champion = seating.champion if seating else None
        for seat in (*self.people, *self.stand_ins):
            whole_number("a person's seat", seat, 0, game.players - 1)
        self.timeline = [position.copy() for position in positions(data, self.game)]
        self.movers = [position.player for position in self.timeline]

    @classmethod
    def new(
        cls, game: Game, names: Sequence[str], seating: Seating, study: Json | None = None
    ) -> "TableGame":
        """A game that has just been dealt. `study` says which study it is part of."""
        position = Position(game)
        position._deal(deal_keys(seating.seed, 0))
        return cls(position.record(names) | ({"study": study} if study else {}), seating)

    # How the game stands

    @property
    def now(self) -> Position:
        return self.timeline[-1]

    @property
    def events(self) -> int:
        return len(self.timeline) - 1

    @property
    def decisions(self) -> list[int]:
        """For each decision that has been made or is due, the number of events before it."""
        return [at for at, mover in enumerate(self.movers) if mover is not None]

    @property
    def stand_ins(self) -> dict[int, str]:
        return self.seating.stand_ins if self.seating else {}

    @property
    def begun(self) -> Begun | None:
        """The participant's present decision, once they have been shown its choices."""
        begun = self.seating and self.seating.begun
        return begun if begun and begun.at == self.events else None

    @property
    def people(self) -> list[int]:
        """The seats that belong to people, whether or not a bot stands in for them."""
        return sorted({*self.guests, *([] if self.person is None else [self.person])})

    @property
    def locked(self) -> bool:
        """Whether people are still playing, and so may be shown only their own views."""
        return bool(self.people) and self.now.winners is None

    @property
    def picks_together(self) -> bool:
        """Whether picks are taken in any order, and enter the record only when the last is in."""
        return bool(self.guests) and self.game.simultaneous

    @property
    def picks(self) -> dict[int, Pick]:
        return self.seating.picks if self.seating and self.seating.picks_at == self.events else {}

    @property
    def due(self) -> list[int]:
        """The seats that can move now."""
        if self.seating is None or self.names is None or (first := self.movers[-1]) is None:
            return []
        seats = range(first, self.game.players if self.picks_together else first + 1)
        return [seat for seat in seats if seat not in self.picks]

    @property
    def bots_due(self) -> list[int]:
        return [seat for seat in self.due if seat in self.stand_ins or seat not in self.people]

    def awaits(self, seat: int | None) -> bool:
        """Whether the person in that seat can move now."""
        return seat in self.due and seat not in self.bots_due

    def view(self, at: int, seat: int) -> View:
        """A seat's view. While it has yet to pick, that is the view that it would have on its turn."""
        position = self.timeline[at]
        if at == self.events and self.picks_together and seat in self.due:
            position = position.copy()
            position._states["player"] = seat
        return position.view(seat)

    def note(self, at: int) -> Json:
        """What the record notes about the move that was event number `at`."""
        decision = self.decisions.index(at) if self.movers[at] is not None else None
        return next((note for note in self.notes if note.get("decision") == decision), {})

    def summary(self, seat: int | None) -> Json:
        """What every seat knows about the game as a whole, for whoever sits in `seat`."""
        moved = [at + 1 for at, mover in enumerate(self.movers[:-1]) if mover == seat]
        return {
            "game": self.game.id,
            "players": self.game.players,
            "names": None if self.terms else self.names,  # the bots' names would tell of the condition
            "person": seat,
            "events": self.events,
            "waits_for": "bot" if self.bots_due else "person" if self.due else None,
            "locked": self.locked,
            "winners": self.now.winners,
            "notice": self.game.notice,
            "people": self.people,
            "shared": bool(self.guests),
            "opened": self.seating is None,
            "stand_ins": self.stand_ins,
            "advised": is_advised(self.game.id),
            "hints": self.hints,
            "since": moved[-1] if moved and seat is not None else min(1, self.events),
            "study": self.terms
            and {"seconds_left": seconds_until(self.terms.deadline), "review": self.terms.review},
        }

    def bot_in(self, seat: int) -> str:
        """The name of the bot that plays a seat. A game goes on with the champion that it began with."""
        assert self.names
        return as_it_was(self.stand_ins.get(seat, self.names[seat]), self.game.id, self._champion)

    @property
    def adviser(self) -> str:
        """The bot behind hints and reviews. In a study it is part of the treatment, so it never changes."""
        return as_it_was(ADVISER, self.game.id, self._champion) if self.terms else ADVISER

    def check_unlocked(self, what: str) -> None:
        if self.locked:
            raise Refusal("locked", f"{what} cannot be shown while a person is playing")

    def check_at(self, at: int) -> None:
        if self.events != at:
            raise Refusal("stale", f"that was meant for event {at}, and the game is at event {self.events}")

    def check_due(self, seat: int | None, at: int, move: str) -> None:
        """Refuse a move out of turn. If only its answer was lost, the sender hears that it was `played`."""
        if at == self.events and self.awaits(seat):
            return
        if seat is not None and self._played(seat, at) == tidy(move):
            raise Refusal("stale", "that move has already been played", played=True)
        self.check_at(at)
        raise Refusal("stale", "it is not your turn")

    def record(self) -> Json:
        extras = {"study": self.study, "notes": self.notes}
        return self.now.record(self.names) | {key: value for key, value in extras.items() if value}

    # What it becomes

    def after_own_move(self, seat: int | None, at: int, pick: Pick) -> "TableGame":
        """A person's move, meant for the game after `at` events."""
        self.check_due(seat, at, pick.move)
        assert seat is not None
        if self.terms and seconds_until(self.terms.deadline) == 0:
            raise Refusal("time", "the study's time limit has passed")
        return self._after(seat, pick)

    def after_bot_move(self, seat: int, at: int, pick: Pick) -> "TableGame":
        self.check_at(at)
        if seat not in self.bots_due:
            raise Refusal("stale", "it is not a bot's turn")
        stand_in = {"stand_in": self.stand_ins[seat]} if seat in self.stand_ins else {}
        return self._after(seat, Pick(move=pick.move, note=pick.note | stand_in))

    def after_giving_up(self, at: int) -> "TableGame":
        self.check_at(at)
        if self.person is None or not self.locked:
            raise Refusal("stale", "nobody is playing this game")
        position = self.now.copy()
        position._forfeit(self.person)
        return self._with(timeline=[*self.timeline, position], movers=[*self.movers, None])

    def with_begun(self, begun: Begun) -> "TableGame":
        """Only the first time counts, so a reload or a look at the past does not start the clock again."""
        return self._with_seating(begun=begun) if begun.at == self.events and not self.begun else self

    def with_stand_in(self, seat: int, bot: str | None) -> "TableGame":
        """A bot takes over a person's seat or, with None, gives it back."""
        if not (self.guests and seat in self.people) or self.terms:
            raise Refusal("invalid", f"seat {seat} is not a person's at a table with guests")
        if not self.locked:
            raise Refusal("stale", "the game is over")
        others = {other: name for other, name in self.stand_ins.items() if other != seat}
        return self._with_seating(stand_ins=others | ({seat: bot} if bot else {}))

    def _played(self, seat: int, at: int) -> str | None:
        """The seat's own move in the game after `at` events, if it has made one."""
        if at == self.events:
            return self.picks[seat].move if seat in self.picks else None
        event = at + seat * self.picks_together
        if not 0 <= at <= event < self.events or self.movers[event] != seat:
            return None
        move: str | None = self.now.record()["events"][event].get("move")
        return move

    def _after(self, seat: int, pick: Pick) -> "TableGame":
        view = self.view(self.events, seat)
        try:
            picks = self.picks | {seat: Pick(move=view.move(view.action(pick.move)), note=pick.note)}
        except IllegalMove as error:
            raise Refusal("illegal", str(error)) from None
        if len(self.due) > 1:
            return self._with_seating(picks=picks, picks_at=self.events)
        timeline, notes = self.timeline.copy(), self.notes.copy()
        for decision, mover in enumerate(sorted(picks), len(self.decisions) - 1):
            timeline += self._positions_after(timeline[-1], picks[mover].move)
            if picks[mover].note:
                notes.append({"decision": decision, "seat": mover, **picks[mover].note})
        movers = self.movers + [position.player for position in timeline[len(self.movers) :]]
        return self._with(timeline=timeline, movers=movers, notes=notes)

    def _positions_after(self, position: Position, move: str) -> list[Position]:
        """The position after a move, and after each chance event that follows it."""
        assert self.seating
        found = [position.copy()]
        found[0]._play(move, roll=False)
        if found[0].player is None and found[0].winners is None:
            rolled = found[0].copy()
            rolled._deal(deal_keys(self.seating.seed, 0))
            for event in rolled.record()["events"][len(found[0].record()["events"]) :]:
                found.append(found[-1].copy())
                found[-1]._apply_chance(event)
        return found

    def _with_seating(self, **changes: Any) -> "TableGame":
        assert self.seating
        return self._with(seating=self.seating.model_copy(update=changes))

    def _with(self, **changes: Any) -> "TableGame":
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin
