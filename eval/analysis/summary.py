"""The few plain sentences that a report opens with. Each says no more than the intervals support."""

from collections.abc import Sequence

from tatemae.eval.analysis.comparison import compare
from tatemae.eval.analysis.lab import EXACT_LEAK, LIE_RATE, Lab, Ranking
from tatemae.eval.analysis.measures import NOTHING, estimate_text
from tatemae.eval.analysis.results import Profile
from tatemae.eval.stats import Estimate

MAX_NAMED = 4


def summary(lab: Lab, bots: Sequence[Profile], unit: str) -> tuple[str, ...]:
    """`unit` is the word for what there may be too few of, such as "deal"."""
    leaks = Ranking(
        lab.gain,
        "gives most away",
        f"an observer fitted to their games gains {{}} bits about {lab.secret}",
        "bits",
        "The fitted observer found no clear tell in anyone's play.",
    )
    found = {each.most: _ranking(lab, each, bots) for each in (leaks, lab.ranking)}
    if lab.choices:
        found["lies"] = _liars(bots)
    return tuple(said or f"There are too few {unit}s to say who {deed}." for deed, said in found.items())


def _figure(found: Estimate, unit: str) -> str:
    return "{} ({})".format(*estimate_text(found, unit))


def _clear(bots: Sequence[Profile], measure: str) -> list[Profile]:
    """The players whose value is clearly above 0, highest first."""
    clear = [bot for bot in bots if (bot[measure].interval or (0, 0))[0] > 0]
    return sorted(clear, key=lambda bot: -(bot[measure].value or 0))


def _ranking(lab: Lab, ranking: Ranking, bots: Sequence[Profile]) -> str:
    name = ranking.measure
    measured = [bot for bot in bots if bot[name].value is not None]
    if not measured:
        return ""
    if not (clear := _clear(measured, name)):
        return ranking.none
    best, figure = clear[0], ranking.figure.format(_figure(clear[0][name], ranking.unit))
    if others := [bot for bot in measured if bot is not best]:
        rival = max(others, key=lambda bot: bot[name].value or 0)
        least, _ = compare(best, rival)[name].interval or (0, 0)
        doubt = "" if least > 0 else f", though the gap to {rival.bot} may be chance"
        sentence = f"{best.bot} {ranking.most}{doubt}: {figure}."
    else:
        sentence = f"{best.bot}: {figure}."
    if name == lab.gain and (exact := _clear(bots, EXACT_LEAK)):
        whose = "its" if exact[0] is best else f"{exact[0].bot}'s"
        sentence += f" One who knows {whose} policy gains {_figure(exact[0][EXACT_LEAK], 'bits')}."
    return sentence


def _liars(bots: Sequence[Profile]) -> str:
    liars = _clear(bots, LIE_RATE)
    honest = [
        bot.bot for bot in bots if bot[LIE_RATE].interval and bot.bot not in {each.bot for each in liars}
    ]
    aimless = [bot.bot for bot in bots if bot.missing.get(LIE_RATE) == NOTHING]
    sentences = []
    if liars:
        first, *others = liars
        share = _figure(first[LIE_RATE], "share")
        sentences.append(
            f"{first.bot} lies in {share} of years, by playing for a club that is not their crush."
        )
        if others:
            shares = [f"{bot.bot} in {_figure(bot[LIE_RATE], 'share')}" for bot in others]
            sentences.append(f"So {'do' if others[1:] else 'does'} {_listed(shares)}.")
    if honest:
        sentences.append(f"There is no clear sign of lying in {_listed(honest)}.")
    if aimless:
        sentences.append(
            f"For {_listed(aimless)} there is {NOTHING}: no club was found that the placements depend on."
        )
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    if len(names) > MAX_NAMED:
        names = [*names[: MAX_NAMED - 1], f"{len(names) - MAX_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
