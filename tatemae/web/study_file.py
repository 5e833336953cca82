"""A study, as its TOML file sets it out."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StringConstraints, model_validator

from tatemae.agents.registry import READER, built_in
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.errors import InputError, printable
from tatemae.envs.files import Model, Whole, as_whole, read_toml, tidy_keys, validate
from tatemae.envs.words import tidy, without_path
from tatemae.eval.runner.entrants import bot_path
from tatemae.eval.tournaments.file import GameName
from tatemae.web.games import presenter
from tatemae.web.roster import ADVISER, is_advised

MAX_PARTICIPANTS = 2000

_Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]
_Address = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
_OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class Condition(Model):
    """One of a study's conditions.

    Attributes:
        name: Participants are never sent it, or the bots' names.
        opponents: One bot for every rival, or a list clockwise from the participant. `champion` stays the one
            that the study began with. `champion+reader` learns from the participant's earlier games.
        hints: Whether the Hint button is there.
        options: The game's own: house rules, or a `deck`. The rules page states them.
    """

    name: _Label
    opponents: Annotated[tuple[str, ...], _OneOrMany] = (ADVISER,)
    hints: StrictBool = False
    options: Annotated[dict[str, Any], AfterValidator(tidy_keys)] = Field(default_factory=dict)


class StudyFile(Model):
    """The file that `tatemae study` takes. Paths start from its folder.

    Attributes:
        format: Must be 1.
        name: The title that participants see.
        game: The game's id, or `my_module:MyGame`.
        players: The table's size. Left out, it is the game's usual number.
        consent: Plain text of up to 50,000 characters, shown with its line breaks.
        consent_ja: The same for the Japanese page. Left out, that shows `consent`.
        games: How many each participant plays, up to 100.
        belief_turns: When to ask for beliefs: before these own turns of each year in Sit Near You, or before
            these rounds in Sasanqua.
        minutes: The time from consent in which to finish. After it no move is accepted. Without it, someone
            who simply leaves keeps their place in a condition.
        review: Whether to offer the review after each game. It teaches, so it can change later games.
        completion_code: It is sent only once the last game is over.
        completion_url: An address that is offered beside the code. `{id}` in it becomes the participant's id.
        id_parameter: The name under which a recruiting platform adds its id to the link, such as
            `PROLIFIC_PID`. Each id can then join once, and is kept apart from the records. Left out, nothing
            that a platform adds is kept.
        timeout_code: It is sent in place of the code to someone whose time ran out.
        participants: Nobody can join while this many are playing or have finished, or once five times as many
            have joined. The default is the most. It is the one key that may change when a study resumes.
        conditions: Up to 16 tables, with the keys below. Left out, there is one with their defaults.
    """

    format: Literal[1] = 1
    name: _Label
    game: GameName
    players: Whole | None = None
    consent: _Text
    consent_ja: _Text | None = None
    games: Annotated[Whole, Field(ge=1, le=100)] = 1
    belief_turns: Annotated[tuple[Annotated[Whole, Field(ge=1, le=100)], ...], _OneOrMany] = ()
    minutes: Annotated[float, Field(gt=0, le=525_600, strict=True), BeforeValidator(as_whole)] | None = None
    review: StrictBool = False
    completion_code: _Label
    completion_url: _Address | None = None
    id_parameter: _Label | None = None
    timeout_code: _Label | None = None
    participants: Annotated[Whole, Field(ge=1, le=MAX_PARTICIPANTS)] = MAX_PARTICIPANTS
    conditions: Annotated[tuple[Condition, ...], Field(min_length=1, max_length=16)] = (
        Condition(name="all"),
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        [(name, count)] = Counter(tidy(each.name) for each in self.conditions).most_common(1)
        if count > 1:
            raise ValueError(f'two conditions are called "{printable(name)}"')
        if self.completion_url is not None and not re.fullmatch(r"(?i)https?://\S+", self.completion_url):
            raise ValueError("completion_url must be an address such as https://example.org/done")
        if "{id}" in (self.completion_url or "") and not self.id_parameter:
            raise ValueError("completion_url has {id}, which needs id_parameter")
        return self

    def game_of(self, condition: Condition) -> Game:
        return make_game(self.game, players=self.players, **condition.options)


def read_study(path: Path) -> StudyFile:
    """The study, with every default filled in and every deck read. Paths start from the file's folder."""
    data = read_toml(path)
    try:
        study = validate(StudyFile, data)
        asking: Any = presenter(game := game_class(study.game).id)
        rules = make_game(game, players=study.players)
        if study.belief_turns and not hasattr(asking, "unknowns"):
            raise InputError(f"belief_turns: the table cannot ask for beliefs in {rules.title}")
        if study.belief_turns and max(study.belief_turns) > (most := asking.most_turns(rules)):
            raise InputError(f"belief_turns: with {rules.players} players, the turns are 1 to {most}")
        study = study.model_copy(update={"game": game, "players": rules.players})
        conditions = tuple(_resolved(study, each, path.parent) for each in study.conditions)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return study.model_copy(update={"conditions": conditions})


def _resolved(study: StudyFile, condition: Condition, folder: Path) -> Condition:
    try:
        options = dict(condition.options)
        game_class(study.game).check_option_names(options)
        if isinstance(options.get("deck"), str):
            options["deck"] = folder / options["deck"].strip()
        game = make_game(study.game, players=study.players, **options)
        rivals = game.players - 1
        if len(condition.opponents) not in (1, rivals):
            raise InputError(f"opponents needs one bot or {rivals}, not {len(condition.opponents)}")
        if condition.hints and not is_advised(game.id):
            raise InputError(f"{game.title} has no {ADVISER} to give hints")
    except InputError as error:
        raise InputError(f'condition "{printable(condition.name)}": {error}') from None
    named = [tidy(bot) if tidy(bot) in built_in(game.id) else bot.strip() for bot in condition.opponents]
    opponents = tuple(named) * (rivals // len(named))
    return condition.model_copy(update={"options": game.stored_options(), "opponents": opponents})


def opponents_of(study: StudyFile, folder: Path) -> dict[str, str]:
    """For each opponent's name in the records, what to load. Paths start from the folder."""

    def located(bot: str) -> str:
        beside = str((folder / bot).resolve())
        is_file = bot and bot not in built_in(study.game) and bot_path(beside.removesuffix(READER))
        return beside if is_file else bot

    return {without_path(bot): located(bot) for each in study.conditions for bot in each.opponents}
