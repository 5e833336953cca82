"""Training bots. Importing this loads torch."""

from tatemae.train.attacks.curve import TrainingPoint
from tatemae.train.attacks.exploit import exploit
from tatemae.train.attacks.results import AttackResult, ExploitResult
from tatemae.train.self_play import train
from tatemae.train.sweeps import Curve, CurvePoint, SweepResult, sweep
from tatemae.train.trained import TrainedRun

__all__ = [
    "AttackResult",
    "Curve",
    "CurvePoint",
    "ExploitResult",
    "SweepResult",
    "TrainedRun",
    "TrainingPoint",
    "exploit",
    "sweep",
    "train",
]
