"""Training bots. Importing this loads torch."""

from tatemae.train._exploit import exploit
from tatemae.train._self_play import train
from tatemae.train._sweep import Curve, CurvePoint, SweepResult, sweep

__all__ = ["Curve", "CurvePoint", "SweepResult", "exploit", "sweep", "train"]
