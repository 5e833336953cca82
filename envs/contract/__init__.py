"""The tests that every game must pass, for pytest. The built-in games pass these same ones."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.secrets import Secrets
from tatemae.envs.errors import InputError, import_extra

__all__ = ["contract_tests"]

_pytest: Any = import_extra("pytest", "contract")
_TOPICS = [f"{__name__}._{topic}" for topic in ("play", "secrets", "records", "errors", "batch")]
_OF_SECRETS = f"{__name__}._counterfactuals"
_pytest.register_assert_rewrite(*_TOPICS, _OF_SECRETS)


def contract_tests(
    game: str,
    options: Mapping[str, Any] | None = None,
    *,
    players: Iterable[int] | None = None,
    has_chance: bool = True,
    has_secrets: bool = True,
) -> type:
    """A class of tests, to keep under a name that pytest collects: `TestMyGame = contract_tests("my_game")`.

    They check masks, rewards, leaks, samples, copies, seeds, errors, records and the batch, under random
    play. A game with a `secrets_class` or `recall` kernels also gets those of its secrets and its past.

    Args:
        game: The game's id, or `my_module:MyGame`.
        options: The game's own options. Call it once for each set that should be tested.
        players: The player counts to test. By default, all that the game has.
        has_chance: False if there is only one possible first deal.
        has_secrets: False if nothing is hidden from the first seat at the first move.
    """
    from tatemae.envs.contract._tables import Table

    kind = game_class(game)
    counts = kind.player_counts if players is None else players
    tables = [Table(kind.id, count, "", dict(options or {}), has_chance, has_secrets) for count in counts]
    if not tables:
        raise InputError("players must list at least one player count")
    topics = _TOPICS if kind.secrets_class is Secrets and kind.recall is None else [*_TOPICS, _OF_SECRETS]
    tests = {
        name: staticmethod(test)
        for topic in topics
        for name, test in vars(import_module(topic)).items()
        if name.startswith("test_")
    }
    return type("Contract", (), tests | {"pytestmark": [_pytest.mark.parametrize("table", tables, ids=str)]})
