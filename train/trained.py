"""What training returns: the run's folder, which also shows how the run went."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tatemae.agents.sb3_files import ModelZip, reading
from tatemae.envs.errors import InputError
from tatemae.eval.reports.blocks import Block, Table, ranged
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number
from tatemae.eval.runner.claim import RUN, SB3_RUN

if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())  # before Python 3.12, only the platform's own class can be extended


class TrainedRun(_Path, Result):
    """A run's folder, as a `Path`. A notebook and `to_frame()` show the matches that it played on its way."""

    def rows(self) -> list[Row]:
        """Each match's win share by `step`, and the seconds that the run has taken."""
        progress, rows = self.to_json(), []
        for match in progress["matches"]:
            labels = {"step": match["steps"]} | {key: match[key] for key in ("players", "opponent", "games")}
            rows.append(row("win_share", match["win_share"], match["interval"], **labels))
        return [*rows, row("seconds", progress["seconds"], step=progress["steps"])]

    def blocks(self) -> list[Block]:
        """How long it trained, and its matches."""
        progress = self.to_json()
        lines = [
            (
                number(match["steps"]),
                f"{match['players'] - 1} × {match['opponent']}",
                ranged(match["win_share"], match["interval"]),
                number(match["games"]),
            )
            for match in progress["matches"]
        ]
        return [
            f"{self.absolute().name} has trained for {progress['steps']:,} steps.",
            *([Table(["steps", "against", "win share (95% interval)", "games"], lines)] if lines else []),
        ]

    def to_json(self) -> dict[str, Any]:
        """The `steps`, `seconds` and `matches` of its last save."""
        if not self._holds_a_run():
            raise InputError(f"{self} holds no training run")
        if (self / RUN.file).exists():
            progress = json.loads((self / RUN.file).read_bytes())["progress"]
            return {key: progress[key] for key in ("steps", "seconds", "matches")}
        with reading(path := self / SB3_RUN.outputs[0], "a model"):
            saved = ModelZip(path)
            return {"steps": int(saved["num_timesteps"]), "seconds": float(saved["seconds"]), "matches": []}

    # Paths that are made from this one, such as `run / "checkpoints"`, have its class and show as paths.

    def __repr__(self) -> str:
        return Result.__repr__(self) if self._holds_a_run() else repr(Path(self))

    def _repr_html_(self) -> str | None:
        return super()._repr_html_() if self._holds_a_run() else None

    def _holds_a_run(self) -> bool:
        return (self / RUN.file).exists() or (self / SB3_RUN.file).exists()
