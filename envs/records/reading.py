"""Checking a game record by playing it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from tatemae.envs.engine.game import Event, Game
from tatemae.envs.engine.position import RECORD_FORMAT, Position
from tatemae.envs.engine.registry import game_class, games, known_game, make_game
from tatemae.envs.engine.state import NONE
from tatemae.envs.errors import InputError, brief, printable
from tatemae.envs.files import (
    Model,
    Whole,
    Word,
    as_whole,
    tidy_keys,
    validate,
)
from tatemae.envs.records.typed import Seats, implied_move
from tatemae.migrations.records import current_scores

MAX_RECORD_CHARACTERS = 1 << 20
MAX_EVENTS = 5000
MADE_UP = "The cards that were left in hand at the end are made up, as nobody noted them."

_NumberAsText = BeforeValidator(lambda value: str(whole) if type(whole := as_whole(value)) is int else value)


class _Result(Model):
    scores: list[Whole]
    winners: list[Whole | str]


class Record(Model):
    format: Whole
    game: Word
    version: Whole = 0
    players: Whole
    names: list[Annotated[str, Field(max_length=1000)]] | None = None
    deck: dict[str, Any] | None = None
    options: dict[str, Any] | None = None
    events: Annotated[list[Any], Field(max_length=MAX_EVENTS)]
    result: _Result | None = None
    notes: Annotated[list[dict[str, Any]], Field(max_length=MAX_EVENTS)] | None = None
    study: dict[str, Any] | None = None
    series: Annotated[Word, Field(max_length=200), _NumberAsText] | None = None


class _Move(Model):
    player: Whole
    move: str


class _Forfeit(Model):
    forfeit: Whole


def parse_record(data: Any) -> tuple[Record, Game]:
    """A record whose shape has been checked, and the game that it is for."""
    stated = as_whole(tidy_keys(data).get("format")) if isinstance(data, Mapping) else None
    if isinstance(stated, int) and stated != RECORD_FORMAT:
        raise InputError(f"the record has format {stated}, and this version of Tatemae reads {RECORD_FORMAT}")
    record = validate(Record, data)
    kind, options = game_class(_game_id(record)), tidy_keys(record.options or {})
    kind.check_option_names(options)
    if "deck" in options:  # there it could be a path, and a record must not make us read a file
        raise InputError('options: a deck is given whole, under the key "deck" of the record itself')
    game = make_game(kind.id, players=record.players, deck=record.deck, **options)
    if record.names is not None and len(record.names) != game.players:
        raise InputError(f"the record has {len(record.names)} names for {game.players} players")
    return record, game


def _game_id(record: Record) -> str:
    """Only a registered game will do, because a record must not make us import a module."""
    if not record.version:
        return known_game(record.game)
    if (name := f"{record.game}_v{record.version}") not in games():
        raise InputError(f"the record is for {printable(name)}, and the games are {', '.join(games())}")
    return name


def made_up_decisions(notes: Iterable[Mapping[str, Any]] | None) -> list[Any]:
    """The decisions at which part of the mover's hand is made up, because nobody noted the real one."""
    return [as_whole(note.get("decision")) for note in notes or () if note.get("made_up")]


def positions(data: Any, game: Game | None = None) -> Iterator[Position]:
    """Play a record: yield the one position before any event, and again after each.

    A move that the record only implies counts as an event. If `game` is given, the record must be for it.
    """
    record, own_game = parse_record(data)
    if game is not None:
        game.check_same(own_game, "the record")
    yield from play_through(record, game or own_game)


def play_through(record: Record, game: Game) -> Iterator[Position]:
    """`positions`, for a record that has been parsed."""
    position = Position(game)
    seats = Seats(position.game, record.names)
    yield position
    for index, event in enumerate(record.events):
        try:
            event = seats.numbered(event)
            if unsaid := implied_move(position, event):
                position._play(unsaid, roll=False)
                yield position
            _apply(position, event)
        except InputError as error:
            raise InputError(f"event {index}: {error}") from None
        yield position
    if record.result is not None:
        if unsaid := implied_move(position, {"result": record.result}):
            position._play(unsaid, roll=False)
            yield position
        forfeited = position._state.forfeiter != NONE
        scores = current_scores(position.game.id, forfeited, record.result.scores, position.scores)
        _check_result(position, scores, [seats.number(each) for each in record.result.winners])


def replay(record: Mapping[str, Any]) -> Position:
    """The position at the end of a record. An impossible record raises ValueError, naming the event.

    Args:
        record: A record, as `read_records` or `Position.record` gives it.
    """
    *_, position = positions(record)
    return position


def _apply(position: Position, event: Event) -> None:
    if "forfeit" in event:
        position._forfeit(validate(_Forfeit, event).forfeit)
    elif "move" in event or "player" in event:
        move = validate(_Move, event)
        if position.player not in (move.player, None):
            cause = f"it is player_{position.player}'s turn{_still_due(position)}"
            raise InputError(f'player_{move.player} cannot "{printable(move.move)}": {cause}')
        position._play(move.move, roll=False)
    elif len(event) == 1:
        position._apply_chance(event)
    else:
        raise InputError(
            'an event is a "player" with a "move", a "forfeit", or one chance event such as a "deal"'
        )


def _still_due(position: Position) -> str:
    """Why the mover's turn is not over, in a game where it might have ended without a word."""
    game = position.game
    if not game.unsaid_move:
        return ""
    return f" ({game.why_illegal(position._state, game.parse_move(position._state, game.unsaid_move))})"


def _check_result(position: Position, scores: list[int], winners: list[int]) -> None:
    if position.winners is None:
        raise InputError("the record has a result, but its game is not over")
    if tuple(scores) != position.scores or tuple(sorted(winners)) != position.winners:
        raise InputError(
            f"the result says scores {brief(scores)} and winners {brief(winners)}, "
            f"but the events give scores {list(position.scores)} and winners {list(position.winners)}"
        )
