"""Learners for networks that PPO cannot train, each in a folder named after its game."""
