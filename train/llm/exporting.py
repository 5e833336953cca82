"""`export`: files for fine-tuning a language model, from a bot's games or from records."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tatemae.agents.bot import Bot, RandomBot, abilities
from tatemae.agents.costs import stated_fingerprint
from tatemae.agents.llm.runs import keeping_replies
from tatemae.agents.opponents.likelihood import require_policy
from tatemae.agents.registry import BotSource, champions, load, pinned
from tatemae.agents.seats import apart
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError, brief, one_of, whole_number
from tatemae.envs.files import replacing
from tatemae.envs.notes import collecting, note, noted
from tatemae.envs.records.finding import Records
from tatemae.envs.records.record_set import RecordedGame, batched, by_name, left_out_notes, open_records
from tatemae.envs.words import counted, tidy
from tatemae.eval.reports.blocks import Block, closing_blocks
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.job import Progress
from tatemae.eval.runner.schedule import MAX_GAMES
from tatemae.eval.runner.workers import ordered_map
from tatemae.train.llm.rows import RowMaker
from tatemae.train.llm.sources import played_games, recorded_games

GAMES = 100
GAMES_A_TASK = 8
MAX_PLAYOUTS = 100_000
SPLIT = 0x5917  # the stream under a deal's key that decides its side
_EXPORTED = re.compile(rb'{"format": \d+, "game": "[^"]*", "deal": ')  # how every row starts

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class ExportResult(Result):
    """What an export wrote."""

    kind: str  # "sft" or "rewards"
    games: int  # how many the rows come from
    files: dict[str, int]  # the rows in each
    valuer: str | None  # the bot that made all later moves, for the values
    warnings: tuple[str, ...]  # sentences on what was left out, or is not exact
    notice: str  # what must be said wherever the game is presented

    def rows(self) -> list[Row]:
        return [row("rows", count, file=file) for file, count in self.files.items()]

    def blocks(self) -> list[Block]:
        written = " and ".join(f"{count:,} rows to {file}" for file, count in self.files.items())
        valued = [f"The values suppose that {self.valuer} makes every later move."] if self.valuer else []
        closing = closing_blocks({}, self.warnings, self.notice)
        return [f"Wrote {written}, from {counted(self.games, 'game')}.", *valued, *closing]


@collecting()
def export(
    game: str | None = None,
    bot: BotSource | None = None,
    *,
    out: FilePath,
    kind: str = "sft",
    games: int | None = None,
    seed: int = 0,
    records: Records | None = None,
    names: Sequence[str] = (),
    policies: Mapping[str, BotSource] | None = None,
    test: FilePath | None = None,
    test_share: float = 0.1,
    per_game: int | None = None,
    balance: bool = False,
    full_prompt: bool = False,
    beliefs: bool = False,
    valuer: BotSource | None = None,
    playouts: int | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    **options: Any,
) -> ExportResult:
    """Write a row of JSON for each real choice in some games. The files are written whole or not at all.

    Args:
        game: The game's name. With `records`, it chooses among them.
        bot: It plays every seat, on deals that neither the standard test nor a benchmark uses.
        out: A file whose name ends in `.jsonl`. It may replace an earlier export, but nothing else.
        kind: "sft" for a prompt and the move played, or "rewards" for a prompt and every move's value.
        games: How many the bot plays. By default, 100.
        seed: Fixes the deals, the bot's randomness and the play-outs.
        records: Games to take instead of a bot's: a file, a folder or a list of records.
        names: With `records`, the players whose choices count. By default, all.
        policies: With `records`, the bot that each name played by. Other players' moves say nothing.
        test: A second file, for the held-out deals. A deal falls on the same side in every export.
        test_share: The share of the deals that go there.
        per_game: Keep only so many choices of each game, at random.
        balance: Keep only about as many passes as there are choices that declined one.
        full_prompt: Use the prompt with the rules, and not the compact one.
        beliefs: Ask for the chances of the rivals' secrets too, with the move in JSON.
        valuer: For "rewards", the bot that makes all later moves. By default it is `bot`, if that has
            `policy` and `values` or the game has no champion, and otherwise the champion.
        playouts: For "rewards", the most that a position's moves share, beyond a first few. By default,
            800, or 6,400 if the valuer has no `values`. More give values with less noise.
        workers: How many processes make the rows. The files do not depend on it.
        progress: Called with the games done and the total.
        **options: The game's own, such as `players` and `reward`.
    """
    one_of("kind", kind := tidy(str(kind)), ("sft", "rewards"))
    paths, seed = _checked_paths(out, test), whole_number("seed", seed, 0)
    if isinstance(test_share, bool) or not isinstance(test_share, int | float) or not 0 < test_share < 1:
        raise InputError(f"the test's share of the deals must be between 0 and 1, not {brief(test_share)}")
    if kind == "sft" and (valuer is not None or playouts is not None):
        raise InputError('a valuer and play-outs are for the kind "rewards"')
    per_game = None if per_game is None else whole_number("per_game", per_game, 1)
    playouts = None if playouts is None else whole_number("playouts", playouts, 1, MAX_PLAYOUTS)
    if records is None:
        source = _from_bot(game, bot, games, seed, names, policies, options)
    elif bot is not None or games is not None:
        raise InputError("records hold games that were already played, so give no bot and no number of games")
    else:
        source = _from_records(records, game, names, policies, options)
    if beliefs and not (source.game.secrets.names or source.game.simultaneous):
        raise InputError(f"{source.game.title} has no secrets, such as crushes, to state beliefs about")
    valuing = _valuer(valuer, source) if kind == "rewards" else None
    if (valuing or beliefs) and source.unread:
        note(f"No policy is known for {source.unread}, so the posterior infers nothing from their moves.")
    maker = RowMaker(
        seed=seed,
        full_prompt=full_prompt,
        beliefs=beliefs,
        balance=balance,
        per_game=per_game,
        names=source.names,
        policies=source.policies,
        valuer=apart(valuing.bot) if valuing else None,
        playouts=playouts,
    )
    with keeping_replies(["export", source.plan], None):
        done, counts = _write(maker, source, paths, test_share, workers, progress)
    for sentence in left_out_notes(source.left_out):
        note(sentence)
    files = {str(path): count for path, count in zip(paths, counts, strict=True)}
    valued_by = pinned(valuing.name, source.game.id) if valuing else None
    return ExportResult(kind, done, files, valued_by, noted(), source.game.notice)


@dataclass(frozen=True)
class _Source:
    game: Game
    games: Iterable[RecordedGame]
    total: int
    player: Entrant | None  # the bot that plays them
    policies: dict[str, Bot]
    unread: str  # the players who have none, in words
    names: frozenset[str]
    left_out: Counter[str]
    plan: Any = None  # what tells a language model's replies for these games from any others


def _from_bot(
    game: str | None,
    bot: BotSource | None,
    games: int | None,
    seed: int,
    names: Sequence[str],
    policies: Mapping[str, BotSource] | None,
    options: dict[str, Any],
) -> _Source:
    if game is None or bot is None:
        raise InputError("name a game and a bot, or give records")
    if names or policies:
        raise InputError("names and policies are for records: a bot that plays here brings its own")
    rules = make_game(game, **options)
    total = whole_number("games", GAMES if games is None else games, 1, MAX_GAMES)
    player = Entrant(bot, rules.id)
    known = {player.name: apart(player.bot)} if abilities(player.bot).policy else {}
    unread = "" if known or type(player.bot) is RandomBot else player.name
    played, plan = (
        played_games(rules, player, total, seed),
        [rules.spec(), stated_fingerprint(player.bot), total, seed],
    )
    return _Source(rules, played, total, player, known, unread, frozenset(), Counter(), plan)


def _from_records(
    records: Records,
    game: str | None,
    names: Sequence[str],
    policies: Mapping[str, BotSource] | None,
    options: dict[str, Any],
) -> _Source:
    names, policies = [names] if isinstance(names, str) else list(names), by_name(policies)
    if extra := set(options) - {"players", "reward"}:
        raise InputError(f"records hold their own rules, so give no {min(extra)}")
    found = open_records(records, game=game, players=options.get("players"), spellings=[*names, *policies])
    rules, present = found.one_game(), {tidy(name): name for name in found.names}
    for name in (*names, *policies):
        one_of("player", tidy(name), present)
    known = {present[tidy(name)]: apart(load(bot, rules.id)) for name, bot in policies.items()}
    for name, bot in known.items():
        require_policy(bot, f"reading {name}")
    for sentence in found.notes:
        note(sentence)
    unread = [name for name in found.names if name not in known]
    others = f" and {counted(len(unread) - 3, 'other')}" if len(unread) > 3 else ""
    games = recorded_games(found, options.get("reward"), left_out := Counter(found.left_out))
    chosen = frozenset(present[tidy(name)] for name in names)
    return _Source(rules, games, len(found), None, known, ", ".join(unread[:3]) + others, chosen, left_out)


def _valuer(given: BotSource | None, source: _Source) -> Entrant:
    player, game = source.player, source.game.id
    if given is None and player:
        can = abilities(player.bot)
        if not can.costly and can.policy and (can.values or not champions(game)):
            return player
    valuer = Entrant(("champion" if champions(game) else "random") if given is None else given, game)
    if abilities(valuer.bot).costly:
        raise InputError("a valuer makes thousands of moves for each row, so it cannot be a language model")
    return valuer


def _checked_paths(out: FilePath, test: FilePath | None) -> list[Path]:
    paths = [Path(each) for each in (out, test) if each is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"{out}: the held-out deals need a file of their own")
    for path in paths:
        if path.suffix.lower() != ".jsonl":
            raise InputError(f"{path}: the file's name must end in .jsonl")
        if path.exists():
            with path.open("rb") as file:
                if (start := file.read(300)) and not _EXPORTED.match(start):
                    raise InputError(f"{path} exists and is not an export: name another file")
    return paths


def _write(
    maker: RowMaker, source: _Source, paths: list[Path], share: float, workers: int, progress: Progress | None
) -> tuple[int, list[int]]:
    """The number of games, and of the rows in each file."""
    done, counts = 0, [0] * len(paths)
    with ExitStack() as stack:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        files = [stack.enter_context(replacing(path)) for path in paths]
        tasks = ordered_map(_task, maker, batched(source.games, GAMES_A_TASK), workers=workers)
        for made in stack.enter_context(closing(tasks)):
            for deal, lines in made:
                side = int(len(paths) > 1 and derive(deal, SPLIT)[0] / 2.0**64 < share)
                files[side].write("".join(lines).encode())
                counts[side] += len(lines)
            done += len(made)
            if progress:
                progress(done, source.total)
        if not any(counts):
            said = " ".join(left_out_notes(source.left_out))
            raise InputError(f"there is no choice to export in these games. {said}".strip())
    for path, count in zip(paths, counts, strict=True):
        if not count:
            note(f"No deal fell to {path}, so it is empty: export more games.")
    return done, counts


def _task(maker: RowMaker, games: list[RecordedGame]) -> list[tuple[int, list[str]]]:
    if any(each.forfeiter is not None for each in games):
        note("Some games ended in a forfeit, and only their moves before it are exported.")
    return list(zip((each.deal for each in games), maker.lines(games), strict=True))
