"""A reader's file: arrays in safetensors, with a JSON description in the header.

The header's entry `tatemae-reader` is a `_Description`. The array `table.N` has an axis for each of that
table's descriptors, with a last place for values never seen. The array `model.N` has that model's layers end
to end, and its `sizes` are how many values each description has.
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import Field
from pydantic_core import from_json

from tatemae.agents.opponents.cases import DESCRIPTORS, LEVELS, descriptors_for, require_secrets
from tatemae.agents.opponents.embedding import BLOCK
from tatemae.agents.opponents.observer import Observer, Trusted
from tatemae.agents.opponents.tables import TellTable
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import known_game, make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, brief, one_of
from tatemae.envs.files import Model, Whole, file_error, validate, write_atomically

READER_FORMAT = 1
HEADER = "tatemae-reader"


class _StoredTable(Model):
    descriptors: Annotated[list[str], Field(min_length=1)]
    evidence: float


class _Model(Model):
    part: str
    width: Annotated[Whole, Field(ge=BLOCK, le=1024, multiple_of=BLOCK)]
    sizes: list[Annotated[Whole, Field(ge=1, le=LEVELS)]]
    trust: Annotated[float, Field(ge=0, le=2)]
    evidence: float


class _Description(Model):
    format: Whole
    game: dict[str, Any]  # `Game.spec()`
    version: Whole
    games: Whole
    tables: list[_StoredTable]
    models: list[_Model]


def write_reader(path: Path, game: Game, observer: Observer, games: int) -> None:
    arrays = {f"table.{at}": table.weights for at, table in enumerate(observer.tables)}
    arrays |= {f"model.{at}": each.model.weights for at, each in enumerate(observer.models)}
    description = _Description(
        format=READER_FORMAT,
        game=game.spec(),
        version=game.version,
        games=games,
        tables=[
            _StoredTable(descriptors=list(each.descriptors), evidence=each.evidence)
            for each in observer.tables
        ],
        models=[
            _Model(
                part=model.kind.name,
                width=model.width,
                sizes=model.sizes.tolist(),
                trust=trust,
                evidence=evidence,
            )
            for model, trust, evidence in observer.models
        ],
    )
    try:
        write_atomically(path, safetensors.numpy.save(arrays, {HEADER: description.model_dump_json()}))
    except OSError as error:
        raise file_error(path, error) from None


def read_reader(path: Path) -> tuple[Game, Observer, int]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with safetensors.safe_open(path, "np") as file:
            header = from_json((file.metadata() or {})[HEADER])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        stated = header["format"]
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a Tatemae reader, or a damaged one ({error})") from None
    try:
        if stated != READER_FORMAT:
            raise InputError(
                f"it has format {brief(stated)}, and this version of Tatemae reads {READER_FORMAT}"
            )
        description = validate(_Description, header)
        game = _game(description)
        return game, _observer(game, description, arrays), description.games
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _game(description: _Description) -> Game:
    """A deck is stored whole. A path in its place would have the file choose what is opened."""
    spec = description.game
    if not isinstance(spec.get("name"), str) or not isinstance(spec.get("deck", {}), dict):
        raise InputError(f"its game is {brief(spec)}")
    game = make_game(**spec | {"name": known_game(spec["name"])})
    if description.version != game.version:
        raise InputError(f"it is for {game.name}_v{description.version}, not {game.name}_v{game.version}")
    return game


def _observer(game: Game, description: _Description, arrays: dict[str, Array]) -> Observer:
    """The kernels trust the shapes, so each is checked against what the game's descriptors give."""
    require_secrets(game, "a learned reader", DESCRIPTORS.of(game.id))
    descriptors = descriptors_for(game.id)
    nothing = descriptors.cases(game, game.fresh_states(0))
    links, facts = descriptors.describe(nothing.scenes)
    parts = {part.name: part for part in descriptors.PARTS}

    def array(name: str, axes: int) -> Array:
        found = arrays.get(name, np.zeros(0))
        if found.dtype != np.float32 or found.ndim != axes or not found.size or not (abs(found) < 1e4).all():
            raise InputError(f"{name} is missing or damaged")
        return found

    tables, models = [], []
    for at, table in enumerate(description.tables):
        for name in table.descriptors:
            one_of("descriptor", name, [*links, *facts])
        weights = array(f"table.{at}", len(table.descriptors))
        tables.append(TellTable(tuple(table.descriptors), table.evidence, weights))
    for at, model in enumerate(description.models):
        from tatemae.agents.opponents.behaviour import Behaviour  # it loads torch

        one_of("part", model.part, parts)
        part, sizes, weights = parts[model.part], np.array(model.sizes, np.int64), array(f"model.{at}", 1)
        choices = part.describe(nothing.scenes, nothing.truth[None].astype(np.int64))
        expected = (
            len(choices.context) + len(choices.features),
            sum(Behaviour.layer_sizes(model.width, sizes)),
        )
        if (len(sizes), len(weights)) != expected:
            raise InputError(f"model.{at} has the wrong size")
        models.append(Trusted(Behaviour(part, model.width, sizes, weights), model.trust, model.evidence))
    return Observer(game.id, tables, models)
