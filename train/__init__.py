"""Training bots. Importing this loads torch."""

from tatemae.train._exploit import exploit
from tatemae.train._self_play import train

__all__ = ["exploit", "train"]
