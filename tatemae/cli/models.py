"""The options for `llm:` bots, which every command that takes a bot has."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from tatemae.cli.common import err

_option = partial(typer.Option, rich_help_panel="Language models")
_OPTIONS = {
    "models": (Path | None, "FILE", "A TOML file that gives llm:NAME bots their endpoints and settings."),
    "in_flight": (int | None, "N", "Calls to one language model at once. By default, as many as suit it."),
    "budget_calls": (int | None, "N", "Stop rather than make more calls to language models than this."),
    "budget_tokens": (int | None, "N", "The same, for the tokens in prompts and replies."),
    "replies": (Path | None, "FILE", "Keep the replies of a run with no --out here."),
}
_BELIEFS = Annotated[bool, _option("--beliefs", help="Also ask language models for their beliefs.")]


def with_model_options(command: Callable[..., None], *, beliefs: bool = False) -> Callable[..., None]:
    """The command with those options, and perhaps `--beliefs`. It ends by saying what the models cost."""
    keyword, signature = inspect.Parameter.KEYWORD_ONLY, inspect.signature(command)
    added = [
        inspect.Parameter(
            name, keyword, default=None, annotation=Annotated[kind, _option(metavar=metavar, help=words)]
        )
        for name, (kind, metavar, words) in _OPTIONS.items()
    ]
    if beliefs:
        added.append(inspect.Parameter("beliefs", keyword, default=False, annotation=_BELIEFS))

    @wraps(command)
    def run(**arguments: Any) -> None:
        from tatemae.agents import language_models

        with language_models(**{each.name: arguments.pop(each.name) for each in added}) as spent:
            try:
                command(**arguments)
            finally:
                if spent.calls or spent.stored:
                    err.print(
                        f"Made {spent.calls:,} calls to language models, with {spent.tokens:,} tokens, "
                        f"and used {spent.stored:,} stored replies.",
                        soft_wrap=True,
                    )

    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {each.name: each.annotation for each in added}
    return run
