"""Training runs over seeds and settings."""

from tatemae.train.sweeps.curves import Curve, CurvePoint, SweepResult
from tatemae.train.sweeps.driver import sweep

__all__ = ["Curve", "CurvePoint", "SweepResult", "sweep"]
