"""The `tatemae` command. Each command imports what is slow to load only when it runs."""

import io
import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules

import typer

from tatemae._cli import commands
from tatemae._cli.common import err
from tatemae.envs._core.errors import InputError

app = typer.Typer(
    help="Train, measure and study bots for Sit Near You and Sasanqua (whose deck is a reconstruction).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{_module.name}"), _module.name))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Japanese name must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"tatemae: warning: {message}\n"
    try:
        app()
    except (InputError, OSError) as error:
        err.print(f"tatemae: {error}", soft_wrap=True)
        sys.exit(2)
