"""One comparison's speeds, and how they read."""

from dataclasses import asdict, dataclass
from typing import Any

from tatemae.eval.reports.blocks import Block, Ranged, Table
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.speed.timing import Speed


@dataclass(frozen=True, repr=False)
class SpeedResult(Result):
    """Each of `ours` is compared with each of `against`."""

    title: str
    ours: tuple[Speed, ...]
    against: tuple[Speed, ...]
    unit: str = "decisions"  # what the rates count

    def rows(self) -> list[Row]:
        """A rate's `low` and `high` are its slowest and its fastest round."""
        rows = []
        for speed in (*self.ours, *self.against):
            labels = {"section": self.title, "name": speed.name, "tensor": speed.tensor}
            rows.append(row(f"{self.unit}_a_second", speed.rate, speed.range, **labels))
            rows += [
                row("times", ratio, **labels, against=name) for name, ratio in self._times(speed).items()
            ]
            rows.append(row("of_memory", speed.of_memory, **labels))
            rows.append(row("peak_megabytes", speed.megabytes, **labels))
        return rows

    def blocks(self) -> list[Block]:
        batches = any(speed.of_memory for speed in self.ours)
        last = "of the memory's rate" if batches else "peak MB"
        headings = (
            "",
            "tensor",
            f"{self.unit} a second",
            *(f"× {other.name}" for other in self.against),
            last,
        )
        lines: list[list[str | Ranged]] = []
        for speed in (*self.ours, *self.against):
            rounds = " ".join(f"{rate / speed.rate - 1:+.0%}" for rate in speed.range)
            times = [
                _three_digits(each) if speed in self.ours else "" for each in self._times(speed).values()
            ]
            share = f"{speed.of_memory:.1%}" if speed.of_memory else ""
            peak = f"{speed.megabytes:,.0f}" if speed.megabytes else ""
            rate = Ranged(_three_digits(speed.rate), rounds)
            lines.append(
                [
                    speed.name,
                    f"{speed.tensor:,}" if speed.tensor else "",
                    rate,
                    *times,
                    share if batches else peak,
                ]
            )
        memory = "The memory's rate is that of only filling the tensors' and masks' bytes."
        return [Table(headings, lines, self.title), *([memory] if batches else [])]

    def to_json(self) -> dict[str, Any]:
        speeds = [asdict(speed) | {"times": self._times(speed)} for speed in (*self.ours, *self.against)]
        return {"title": self.title, "unit": self.unit, "rows": speeds}

    def _times(self, speed: Speed) -> dict[str, float]:
        return {other.name: speed.rate / other.rate for other in self.against}


def _three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"
