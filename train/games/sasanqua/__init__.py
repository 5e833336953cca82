"""Sasanqua's own learner, which trains a solving network on solved rounds."""
