"""A seat for any function from a prompt to a reply."""

from collections.abc import Callable, Sequence

from tatemae.agents.bot import Abilities, inspect_object
from tatemae.agents.llm.asking import AskingBot
from tatemae.agents.llm.questions import Question, Style
from tatemae.agents.llm.transcripts import Answer, Reply
from tatemae.agents.registry import BotSource
from tatemae.envs.errors import InputError, brief, whole_number


class TextBot(AskingBot):
    """A bot that asks `ask(prompt)` for each move that is not forced, and reads the move from the reply.

    `decisions`, `retries` and `fallbacks` count its moves, the prompts that were sent again, and the moves
    that the fallback made. An exception from `ask` is passed on, as it says nothing about the model's play.
    A run, such as a match, stops once the default fallback has made 90% of 40 or more choices.

    Args:
        ask: A function from a prompt to a reply.
        max_retries: How often a reply that plainly chooses no legal move is asked for again, with the reason.
        fallback: The bot that then moves instead.
        seed: Drives the fallback's random choices in `choose`.
        beliefs: Whether the bot has `beliefs(views)`, which asks the model what it thinks the secrets are.
        compact: Send the compact prompt, to a model that was fine-tuned on it.
    """

    def __init__(
        self,
        ask: Callable[[str], str | None],
        *,
        max_retries: int = 2,
        fallback: BotSource = "random",
        seed: int = 0,
        beliefs: bool = False,
        compact: bool = False,
    ) -> None:
        if not callable(ask):
            raise InputError(f"a TextBot needs a function from a prompt to a reply, not {brief(ask)}")
        super().__init__(max_retries, fallback, beliefs, Style(compact=bool(compact)))
        self._ask, self._seed = ask, whole_number("seed", seed, 0)

    @property
    def _abilities(self) -> Abilities:  # type: ignore[override]
        """It may remember, unless it or its function has `keeps_nothing = True`."""
        promise = getattr(self, "keeps_nothing", None)
        remembers = inspect_object(self._ask).remembers if promise is None else not promise
        return Abilities(costly=True, beliefs="beliefs" in vars(self), remembers=remembers)

    def _fingerprint(self) -> str:
        settings = self._max_retries, self._fallback_name
        if self._style.compact:
            return f"{settings!r} compact"
        return "" if settings == (2, "random") else repr(settings)

    def _answer_all(self, questions: Sequence[Question]) -> list[Answer]:
        return [self._watch(each, self._answer(each, self._reply)) for each in questions]

    def _reply(self, question: Question, prompt: str, attempt: int) -> Reply:
        reply = self._ask(prompt)
        if not isinstance(reply, str | None):
            raise InputError(f"a TextBot's function must return text, not a {type(reply).__name__}")
        return Reply(reply or "")
