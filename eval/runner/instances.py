"""TEMPORARY."""

from tatemae.agents.bot import abilities
from tatemae.agents.seats import Instances as Instances

Separation = str


def is_outside(bot: object) -> bool:
    return abilities(bot).foreign
