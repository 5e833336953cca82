"""The `tatemae` command. Each command imports what is slow to load only when it runs."""

import io
import os
import sys
import warnings

import typer

from tatemae.cli.commands.analyze import analyze
from tatemae.cli.commands.bench import bench
from tatemae.cli.commands.benchmark import benchmark
from tatemae.cli.commands.compare import compare
from tatemae.cli.commands.exam import exam
from tatemae.cli.commands.exploit import exploit
from tatemae.cli.commands.export import export, regret
from tatemae.cli.commands.match import match
from tatemae.cli.commands.play import play
from tatemae.cli.commands.replay import replay
from tatemae.cli.commands.review import review
from tatemae.cli.commands.score import score
from tatemae.cli.commands.study import study
from tatemae.cli.commands.sweep import sweep
from tatemae.cli.commands.tournament import tournament
from tatemae.cli.commands.train import train
from tatemae.cli.common import err
from tatemae.cli.models import with_model_options
from tatemae.envs.errors import InputError, printable
from tatemae.envs.notes import KeptWarning

app = typer.Typer(
    help="Train, measure and study bots for Sit Near You and Sasanqua (whose deck is a reconstruction).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
)
_GROUPS = {
    "Make a bot": (train, sweep),
    "Measure bots": (match, tournament, benchmark, exploit, exam),
    "Study bluffing and records": (analyze, compare, score, replay, review),
    "Fine-tune a language model": (export, regret),
    "Play in the browser": (play, study),
    "Time this machine": (bench,),
}
_SEATING_BOTS = (
    train,
    sweep,
    match,
    tournament,
    benchmark,
    exploit,
    exam,
    analyze,
    export,
    regret,
    play,
    study,
)
for _group, _commands in _GROUPS.items():
    for _command in _commands:
        _whole = (
            with_model_options(_command, beliefs=_command is analyze)
            if _command in _SEATING_BOTS
            else _command
        )
        app.command(rich_help_panel=_group)(_whole)


def main() -> None:
    if "--json" in sys.argv and sys.stdout is sys.__stdout__:
        _reserve_stdout()
    for stream in (sys.stdout, sys.stderr):
        # Files and pipes get UTF-8, where Windows would use its old code page. A terminal keeps its own
        # encoding, and a Japanese name must not crash one that has only ASCII.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"tatemae: warning: {message}\n"
    warnings.filterwarnings("ignore", category=KeptWarning)  # the result shows these itself
    try:
        app()
    except (InputError, OSError) as error:
        _fail(str(error))
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        detail = printable(str(error).partition("\n")[0], 200)
        advice = "memory ran out: use fewer games or workers, or a smaller network"
        _fail(f"{advice} ({detail})" if detail else advice)


def _fail(message: str) -> None:
    err.print(f"tatemae: {message}", soft_wrap=True)
    sys.exit(2)


def _is_out_of_memory(error: Exception) -> bool:
    """torch raises its own class for a GPU, and a plain RuntimeError for the CPU."""
    by_torch = type(error).__name__ == "OutOfMemoryError" or "DefaultCPUAllocator" in str(error)
    return isinstance(error, MemoryError) or by_torch


def _reserve_stdout() -> None:
    """Keep standard output for `sys.stdout`: what a bot's child process or C code writes goes to stderr."""
    sys.stdout.flush()
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1, encoding=sys.stdout.encoding)
    os.dup2(2, 1)
