"""The `tatemae` command. Each command imports what is slow to load only when it runs."""

import io
import os
import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules

import typer

from tatemae.cli import commands
from tatemae.cli.common import err
from tatemae.cli.models import with_model_options
from tatemae.envs.errors import InputError, printable

app = typer.Typer(
    help="Train, measure and study bots for Sit Near You and Sasanqua (whose deck is a reconstruction).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in iter_modules(commands.__path__):
    _command = getattr(import_module(f"{commands.__name__}.{_module.name}"), _module.name)
    app.command()(with_model_options(_command))


def main() -> None:
    if "--json" in sys.argv and sys.stdout is sys.__stdout__:
        _reserve_stdout()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Japanese name must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"tatemae: warning: {message}\n"
    warnings.filterwarnings("ignore", r".* forfeited [\d,]+ of its games")  # the commands show more of these
    try:
        app()
    except (InputError, OSError) as error:
        _fail(str(error))
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        detail = printable(str(error).partition("\n")[0], 200)
        _fail(
            "memory ran out: use fewer games or workers, or a smaller network" + f" ({detail})" * bool(detail)
        )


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
