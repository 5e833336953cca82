"""The difference between two players, or one player in two conditions, paired by deal."""

from math import inf

import numpy as np

from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError
from tatemae.eval.analysis.groups import Groups
from tatemae.eval.analysis.lab import lab_for
from tatemae.eval.analysis.measures import Estimate, Measure, linearised, with_interval
from tatemae.eval.analysis.results import ByDeal, Profile


def compare(first: Profile, second: Profile) -> dict[str, Estimate]:
    """For each measure that both have a value of, the first's less the second's, with a 95% interval.

    The profiles may come from one analysis or from two. The luck of the deals that they share is paired.

    Args:
        first: A player's profile, such as `analysis[name]`.
        second: Another, of the same game.
    """
    one, other = _by_deal(first), _by_deal(second)
    if one.game != other.game:
        raise InputError(f"players of {one.game} and of {other.game} cannot be compared")
    measures = lab_for(game_class(one.game)).measures
    return {
        name: _difference(measures[name], one, other, first[name].count + second[name].count)
        for name in measures
        if name in one.sums and name in other.sums
    }


def _by_deal(profile: Profile) -> ByDeal:
    if not isinstance(profile, Profile):
        raise InputError(
            f"compare takes two profiles, such as analysis[name], not a {type(profile).__name__}"
        )
    if profile._by_deal is None:
        raise InputError(f"the analysis of {profile.bot} has no deals.parquet to pair by: run it again")
    return profile._by_deal


def _difference(measure: Measure, one: ByDeal, other: ByDeal, count: int) -> Estimate:
    bits, value, deals = min(one.bits, other.bits), 0.0, inf
    paired = Groups(one.keys[:0], np.zeros(0), bits)
    for sign, each in ((1, one), (-1, other)):
        sums: Array = each.sums[measure.name].astype(np.float64)
        if (found := linearised(measure, sums)) is None:
            return Estimate(None, None, count)
        paired.add(each.keys, sign * found.influence)
        value, deals = value + sign * found.value, min(deals, found.deals)
    reach = measure.bounds[1] - measure.bounds[0]
    return with_interval(measure, value, paired.sums, int(deals), count, (-reach, reach))
