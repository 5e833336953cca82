"""A tournament written down in TOML."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, field_validator

from tatemae import configs
from tatemae.agents.registry import built_in
from tatemae.envs.engine.registry import games as game_ids
from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, Word, read_toml, tidy_keys, validate
from tatemae.envs.words import tidy
from tatemae.eval.runner.entrants import bot_path

PRESETS = Path(configs.__file__).parent / "tournaments"
# In a settings file: an id, in any case, or my_module:MyGame as it is spelt.
GameName = Annotated[str, AfterValidator(lambda name: name.strip() if ":" in name else tidy(name))]


class _File(Model):
    format: Literal[1] = 1
    game: GameName | None = None
    bots: list[str] | dict[str, str]
    players: Whole | None = None
    deck: str | None = None
    options: Annotated[dict[str, Any], AfterValidator(tidy_keys)] | None = None
    reward: Word | None = None
    games: Whole | None = None
    seed: Whole | None = None
    series: Whole | None = None
    fresh_deals: bool | None = None
    time_limit: float | None = None
    records: bool | None = None

    @field_validator("bots", mode="before")
    @classmethod
    def _only_names(cls, bots: Any) -> Any:
        names = list(bots.values()) if isinstance(bots, dict) else bots
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InputError('expected a list such as ["random", "heuristic"], or a table of name = "bot"')
        return bots


def read_tournament(name: Path) -> dict[str, Any]:
    """The arguments of `tournament` that a file or a preset gives. Paths start from the file's folder."""
    presets = {preset.stem: preset for preset in sorted(PRESETS.glob("*.toml"))}
    file = name if name.is_file() else presets.get(str(name).lower())
    if file is None:
        raise InputError(f"{name}: no such file, and no such preset (the presets are {', '.join(presets)})")
    data = read_toml(file)
    try:
        given = validate(_File, data).model_dump(exclude={"format"}, exclude_none=True)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

    def located(bot: str) -> str:
        bot = bot.strip()
        if file.parent == Path() or any(bot.lower() in built_in(game) for game in game_ids()):
            return bot
        return str(file.parent / bot) if bot and bot_path(str(file.parent / bot)) else bot

    bots = given["bots"]
    given["bots"] = (
        {label.strip(): located(bot) for label, bot in bots.items()}
        if isinstance(bots, dict)
        else [located(bot) for bot in bots]
    )
    for part in (given, given.get("options", {})):
        if isinstance(part.get("deck"), str):
            part["deck"] = str(file.parent / part["deck"].strip())
    return given
