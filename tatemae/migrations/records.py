"""Records of Kuhn poker from when a forfeit cost nothing."""


def current_scores(game: str, forfeited: bool, stated: list[int], replayed: tuple[int, ...]) -> list[int]:
    """The scores that a record's result stands for today."""
    return list(replayed) if game == "kuhn_poker" and forfeited and not any(stated) else stated
