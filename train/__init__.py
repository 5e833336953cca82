"""Training bots. Importing this loads torch."""

from tatemae.train.attacks.exploit import AttackResult, ExploitResult, exploit
from tatemae.train.self_play import train
from tatemae.train.sweeps import Curve, CurvePoint, SweepResult, sweep

__all__ = ["AttackResult", "Curve", "CurvePoint", "ExploitResult", "SweepResult", "exploit", "sweep", "train"]
