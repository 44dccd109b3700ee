"""Runs the manual's notebooks in a real kernel, and checks what they conclude."""

import re

import nbformat
import pytest

from scripts.site.notebooks import NOTEBOOKS, executed

EACH = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
REPEATABLE_ENTROPY = """
import secrets
from random import Random
secrets.randbits, secrets.token_bytes = Random(0).getrandbits, Random(1).randbytes
"""
CONCLUSIONS = {
    "researcher": """
means = scores.groupby("eps")["accuracy"].mean()
assert 0.7 < means[1] < means[10] < real["accuracy"]["lda"] + 0.02, means
assert (mine["privacy"]["guarantee"], mine["samples"]) == ("claimed", 2000)
""",
    "holder": """
assert record["spent"] <= 1.001 and list(synthetic) == list(stays)
assert np.allclose(comparison["synthetic"], comparison["real"], rtol=0.2), comparison
""",
    "recipient": """
assert effect["low"] < 0.8 < effect["high"] < effect["low"] + 0.8, effect
assert (len(older), older["age"].min()) == (1000, 65)
""",
}


@EACH
def test_a_notebook_runs_and_its_conclusions_hold(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    first, last = map(nbformat.v4.new_code_cell, (REPEATABLE_ENTROPY, CONCLUSIONS[path.stem]))
    notebook.cells = [first, *notebook.cells, last]
    assert executed(notebook, tmp_path).cells[-1].execution_count  # A failed cell raises.


@EACH
def test_a_notebook_is_stored_with_its_outputs_and_without_a_path(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == [*range(1, len(cells) + 1)], "make notebooks"
    for output in (output for cell in cells for output in cell.outputs):
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(?<!\w)/\w+/", text), text
