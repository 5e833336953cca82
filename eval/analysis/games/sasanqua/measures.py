"""The definitions of Sasanqua's measures."""

from tatemae.eval.analysis.lab import COMMON_SECTIONS, EXACT_LEAK
from tatemae.eval.analysis.measures import Axis, Measure, edge, share

BAND = 4  # rounds in each step of a course
_STARTS = range(1, 8 * BAND, BAND)
ROUND = Axis("round", (*(f"{start}–{start + BAND - 1}" for start in _STARTS), f"{_STARTS[-1] + BAND}+"))
GOOD = 3  # the least worth of a good card

SECTIONS = {
    "Predictability": (
        Measure(
            "predictability_bits",
            "bits",
            ROUND,
            "How much better a fitted observer predicts each pick from the public history than one who "
            "expects a random card from the hand. A lower bound.",
        ),
        Measure(
            EXACT_LEAK,
            "bits",
            ROUND,
            "The same for an observer who knows the player's policy and applies Bayes' rule to their hand. "
            "It is taken on the player's first games.",
            span=0.25,
        ),
        Measure("surprise_bits", "bits", ROUND, "The fitted observer's log-loss on each pick."),
        Measure(
            "predictable_points",
            "points",
            ROUND,
            "Lead gained by the game's end from picks that the fitted observer predicts better, less the "
            "same from other picks. An association.",
            span=3,
            contrast=True,
        ),
    ),
    "Spoiling": (
        share(
            "spoil_rate",
            ROUND,
            "Of picks in rounds where a rival takes, those that leave such a rival less worth than if the "
            "pick had done nothing.",
            span=0.5,
        ),
        edge(
            "spoil_edge",
            ROUND,
            "spoil_rate, less what a card chosen at random from the same hands would get.",
            span=0.25,
        ),
        Measure(
            "spoil_denied",
            "worth",
            ROUND,
            "The worth that a spoil costs its victims, found by replaying the round without it. A card is "
            "worth its points, but a take or the upgrade is worth 4.",
            span=3,
        ),
        Measure(
            "spoil_points",
            "points",
            ROUND,
            "Lead gained by the game's end from a spoil, less the same when the hand held a spoil and "
            "another card was picked. An association.",
            span=3,
            contrast=True,
        ),
    ),
    "Holding back": (
        share(
            "hold_back_rate",
            ROUND,
            f"Picks of a shift or swap, when the hand also holds a take that is worth {GOOD} or more.",
        ),
        Measure(
            "hold_back_forgone",
            "points",
            ROUND,
            "Points that the take would have brought in that round, found by replaying the round with it.",
            span=3,
        ),
        Measure(
            "hold_back_points",
            "points",
            ROUND,
            "Lead gained by the game's end from holding back, less the same from taking. An association.",
            span=3,
            contrast=True,
        ),
    ),
    "Stated beliefs": (
        Measure(
            "belief_log_loss",
            "bits",
            ROUND,
            "The log-loss of the player's stated beliefs about each rival's pick. Takes count as one pick.",
            span=2,
            optional=True,
        ),
        Measure(
            "rules_log_loss",
            "bits",
            ROUND,
            "The same for someone who expects a random card from the hand.",
            optional=True,
        ),
        edge(
            "overconfidence",
            ROUND,
            "The probability stated for the favourite pick, less how often that pick is made.",
            span=0.5,
            optional=True,
        ),
    ),
    **COMMON_SECTIONS,
}
