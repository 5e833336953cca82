"""A record to step through, by its index or with the buttons that a notebook shows."""

import uuid
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, overload

from tatemae.envs import text
from tatemae.envs.engine.game import Event
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.view import View
from tatemae.envs.errors import printable
from tatemae.envs.records.reading import parse_record, play_through
from tatemae.envs.words import counted

# Each step is a radio button and the panel that it shows, so the page needs no script and no live kernel.
# The buttons line up as a bar above the panel, and the arrow keys move along it.
_STYLE = """<style>
.tatemae-steps { display: flex; flex-wrap: wrap; max-width: 56rem; }
.tatemae-steps > input { appearance: none; flex: 1 1 2px; min-width: 0; height: 14px; margin: 0;
  border-radius: 0; background: #8884; cursor: pointer; }
.tatemae-steps > input:checked { background: #1f62a8; }
.tatemae-steps > div { display: none; order: 1; width: 100%; padding-top: .6em; }
.tatemae-steps > input:checked + div { display: block; }
.tatemae-steps label { padding: .15em .7em; border: 1px solid #888; border-radius: 4px; cursor: pointer;
  user-select: none; }
.tatemae-steps pre { margin-top: .8em !important; font-family: monospace !important; white-space: pre-wrap; }
</style>"""


class Playback(Sequence[Position | View]):
    """A game, step by step: `playback[n]` is the position after `n` events, and `playback[-1]` the last.

    A notebook shows it with buttons to go back and forth.

    Args:
        record: A record, as `read_records` gives it, or a position, for the game that led to it.
        seat: With this, each step is that seat's view, and shows only what the seat knew then.
    """

    def __init__(self, record: Mapping[str, Any] | Position, seat: int | None = None) -> None:
        parsed, game = parse_record(record.record() if isinstance(record, Position) else record)
        positions = [position.copy() for position in play_through(parsed, game)]
        self._steps = [each if seat is None else each.view(seat) for each in positions]
        self._events = positions[-1].record()["events"]
        self._names = parsed.names

    def __len__(self) -> int:
        return len(self._steps)

    @overload
    def __getitem__(self, step: int) -> Position | View: ...

    @overload
    def __getitem__(self, step: slice) -> list[Position | View]: ...

    def __getitem__(self, step: int | slice) -> Position | View | list[Position | View]:
        if isinstance(step, slice):
            return [self[number] for number in range(len(self))[step]]
        found = self._steps[step]
        return found.copy() if isinstance(found, Position) else found  # so that playing on changes no step

    def __repr__(self) -> str:
        return f"<Playback of {self._steps[0].game.title}: {counted(len(self._events), 'event')}>"

    def __str__(self) -> str:
        return "\n".join(f"{number}: {self._caption(number)}" for number in range(1, len(self)))

    def _repr_html_(self) -> str:
        group, last = uuid.uuid4().hex, len(self) - 1
        panels = (
            f'<input type="radio" name="{group}" id="{group}-{number}" title="{number}"'
            f"{' checked' if number == min(1, last) else ''}><div>"
            f'<label for="{group}-{max(number - 1, 0)}">Back</label> '
            f'<label for="{group}-{min(number + 1, last)}">Next</label> '
            f"{number} of {last}: {escape(self._caption(number))}<pre>{escape(str(step))}</pre></div>"
            for number, step in enumerate(self._steps)
        )
        # The last two classes keep MathJax from reading a name with $ as a formula.
        return f'{_STYLE}<div class="tatemae-steps tex2jax_ignore mathjax_ignore">{"".join(panels)}</div>'

    def _caption(self, number: int) -> str:
        """What led to a step. A rival's move may be secret, so a seat hears of it from its own view alone."""
        if number == 0:
            return "the start"
        event: Event = self._events[number - 1]
        if "forfeit" in event:
            return f"{self._who(event['forfeit'])} forfeits"
        if "move" not in event:
            return next(iter(event))  # such as "deal"
        before, after = self._steps[number - 1 : number + 1]
        if isinstance(before, View) and isinstance(after, View) and after.seat != event["player"]:
            return f"{self._who(event['player'])} moves. {_news(before, after)}".strip()
        return f"{self._who(event['player'])}: {event['move']}"

    def _who(self, seat: int) -> str:
        return f"player_{seat} ({printable(self._names[seat], 40)})" if self._names else f"player_{seat}"


def _news(before: View, after: View) -> str:
    """The lines that a seat's history has gained."""
    old, new = (text.history(view).splitlines() for view in (before, after))
    return " ".join(line for place, line in enumerate(new) if old[place : place + 1] != [line])
