"""Whom the learner plays against."""
