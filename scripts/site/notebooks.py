"""`make notebooks`: run the manual's notebooks, and store their outputs for the site to show."""

import os
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from scripts import common

NOTEBOOKS = sorted((common.ROOT / "docs" / "notebooks").glob("*.ipynb"))


def executed(notebook: nbformat.NotebookNode, folder: Path) -> nbformat.NotebookNode:
    """Run the cells in a new kernel, as a reader would who has nothing stored yet."""
    environment = {name: value for name, value in os.environ.items() if "PPDS_" not in name}
    environment |= {"PPDS_HISTORY_DIR": str(folder / "history")}
    environment.pop("MPLBACKEND", None)  # The kernel then shows figures among the outputs.
    client = NotebookClient(
        notebook,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": folder}},
    )
    return client.execute(env=environment)


if __name__ == "__main__":
    for path in NOTEBOOKS:
        with tempfile.TemporaryDirectory() as folder:
            nbformat.write(executed(nbformat.read(path, as_version=4), Path(folder)), path)
