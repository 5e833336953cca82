"""The laboratory of any game that says what its secrets are."""

import numpy as np

from tatemae.agents.games.any_game.descriptors import VERSION, own_turns, questions
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import MAX_SEATS, Array
from tatemae.eval.analysis.lab import (
    COMMON_SECTIONS,
    EXACT_LEAK,
    Chances,
    Decisions,
    Lab,
    Observations,
    ObservedTurns,
    Ranking,
)
from tatemae.eval.analysis.measures import Axis, Measure, Sample, belief_scores, share

TURN = Axis("own turn", (*"1234567", "8+"))


def sections(unit: str) -> dict[str, tuple[Measure, ...]]:
    """`unit` is the game's word for its score."""
    return {
        "What they give away": (
            Measure(
                "leak_bits",
                "bits",
                TURN,
                "How much better than the rules alone a fitted observer predicts the secret, after each "
                "turn. Both are told the other secrets.",
            ),
            Measure(EXACT_LEAK, "bits", TURN, "The same for an observer who knows the player's policy."),
            Measure("hidden_bits", "bits", TURN, "The fitted observer's log-loss."),
            Measure(
                f"leak_{unit}",
                unit,
                TURN,
                f"The {unit} won from turns that leave the observer ahead of the rules, less the same from "
                "other turns. An association.",
                span=3,
                contrast=True,
            ),
        ),
        "Bluffing": (
            share(
                "misled_rate",
                TURN,
                "Turns after which the fitted observer gives the true secret under two thirds of the chance "
                "that the rules alone give it. It is 0 both for honest play and for play that ignores the "
                "secret.",
            ),
        ),
        "Stated beliefs": (
            Measure(
                "belief_log_loss",
                "bits",
                TURN,
                "The log-loss of the player's stated beliefs about each rival's hidden secret.",
                span=2,
                optional=True,
            ),
            Measure("rules_log_loss", "bits", TURN, "The same for the rules alone.", optional=True),
            Measure(
                "overconfidence",
                "share",
                TURN,
                "The probability stated for the favourite secret, less how often it is the true one.",
                span=0.5,
                bounds=(-1.0, 1.0),
                optional=True,
            ),
        ),
        **COMMON_SECTIONS,
    }


def steps(decisions: Decisions) -> Array:
    """Each decision's place on `TURN`."""
    return own_turns(decisions, np.arange(len(decisions.slot))).clip(max=len(TURN.steps) - 1)


def observe(decisions: Decisions) -> Observations:
    game, rows, step = decisions.game, np.arange(len(decisions.slot)), steps(decisions)
    so_far, finally_ = (_scores(game, states) for states in (decisions.states, decisions.finals))
    to_come = (finally_[decisions.slot] - so_far)[rows, decisions.seat]
    samples = {} if decisions.beliefs is None else _belief_samples(decisions, decisions.beliefs, step)
    return Observations(samples, ObservedTurns(rows, step, to_come), {})


def _scores(game: Game, states: Array) -> Array:
    scores = np.empty((len(states), game.players), np.int64)
    game.engine.scores(states, scores)
    return scores


def _rules_beliefs(decisions: Decisions) -> Array:
    """`[decisions, seats, secrets]`: the mover's, from the rules alone."""
    secrets, views = decisions.game.secrets, decisions.views._data
    return secrets._beliefs(views, secrets._prior(views, decisions.seat))


def _belief_samples(decisions: Decisions, stated: Array, step: Array) -> dict[str, Sample]:
    secrets, rules = decisions.game.secrets, _rules_beliefs(decisions)
    holds = decisions.states[secrets.field][:, : decisions.game.players, None] == np.arange(
        len(secrets.names)
    )
    row, rival = np.nonzero(holds.any(2) & (np.count_nonzero(rules, axis=2) > 1) & ~np.isnan(stated[:, :, 0]))
    beliefs = stated[row, rival].astype(np.float64)
    return belief_scores(row, step[row], beliefs, rules[row, rival], holds[row, rival])


def exact(decisions: Decisions, chances: Chances) -> dict[str, Sample]:
    rows, prior = questions(decisions)
    truth = np.arange(len(rows)), decisions.game.secrets.secret_of(decisions.states, decisions.seat)[rows]
    bits = np.log2(chances(rows, prior)[truth] / prior[truth])
    return {EXACT_LEAK: Sample(rows, steps(decisions)[rows], bits).where(~np.isnan(bits))}


def columns(decisions: Decisions) -> dict[str, Array]:
    """The columns of any other game. A shape is in brackets.

    - `view_secrets`, `truth_secrets` [seats]: the secrets that the mover knows, and all of them.
    - `belief_rules` [seats, secrets]: the mover's exact belief from the rules alone.
    - `belief_bot` [seats, secrets]: the mover's own `beliefs`, or null if it states none.
    """
    field, players = decisions.game.secrets.field, decisions.game.players
    return {
        "view_secrets": decisions.views._data[field][:, :players],
        "truth_secrets": decisions.states[field][:, :players],
        "belief_rules": _rules_beliefs(decisions).astype(np.float32),
    }


LAB = Lab(
    sections=sections("points"),
    headlines=("leak_bits", EXACT_LEAK, "misled_rate"),
    gain="leak_bits",
    loss="hidden_bits",
    payoff="leak_points",
    misled="misled_rate",
    moments={},
    observe=observe,
    columns=columns,
    labels=lambda game: game.secrets.names,
    versions={"general_descriptors": VERSION},
    secret="the secret",
    ranking=Ranking(
        "misled_rate",
        "bluffs most",
        "{} of their turns mislead an observer who knows their habits",
        "share",
        "Nobody clearly misleads an observer who knows their habits.",
    ),
    exact=exact,
    exact_seats=dict.fromkeys(range(1, MAX_SEATS + 1), 1200),
    per_move=(),
    placebo_rival="random",
)
