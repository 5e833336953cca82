"""Training runs over seeds and settings."""

from tatemae.train._sweep.curves import Curve, CurvePoint, SweepResult
from tatemae.train._sweep.driver import sweep

__all__ = ["Curve", "CurvePoint", "SweepResult", "sweep"]
