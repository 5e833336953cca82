"""Training bots. Importing this loads torch."""

from tatemae.train._exploit import AttackResult, ExploitResult, exploit
from tatemae.train._self_play import train
from tatemae.train._sweep import Curve, CurvePoint, SweepResult, sweep

__all__ = ["AttackResult", "Curve", "CurvePoint", "ExploitResult", "SweepResult", "exploit", "sweep", "train"]
