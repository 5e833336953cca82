"""The notebook runs in a real kernel, and shows what it says that it shows."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "examples" / "leaks.ipynb"


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_it_is_stored_without_outputs():
    notebook = nbformat.read(NOTEBOOK, 4)
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(notebook))


@pytest.mark.slow
def test_it_runs_on_small_budgets(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    (budgets,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    budgets.source += "\nSTEPS, GAMES, EXACT_GAMES = 1000, 24, 2"
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert [output for output in outputs if output.output_type != "execute_result"] == []
    view, playback, match, curves, frame = (output.data["text/html"] for output in outputs)
    assert "image/png" in view and "You are player_0" in view
    assert "さくら" in playback and "The game is over" in playback
    assert "<table>" in match and "win share" in match
    assert "<table>" in curves and "image/svg+xml" in curves
    assert "exact_leak_bits" in frame
