"""A MkDocs hook that shows each notebook in docs/ as a page, with its stored outputs."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import nbformat
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

DOWNLOAD = (
    '<a href="{}" download>Download this notebook</a>, and open it with Jupyter '
    "(`pip install jupyterlab`) in the environment that has ppds."
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for file in [file for file in files if file.src_uri.endswith(".ipynb")]:
        path = PurePosixPath(file.src_uri)
        blocks = _blocks(nbformat.reads(file.content_string, as_version=4))
        title, _, body = "\n\n".join(blocks).partition("\n")
        text = f"{title}\n\n{DOWNLOAD.format(path.name)}\n{body}"
        files.append(File.generated(config, str(path.with_suffix(".md")), content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """A link to a notebook leads to its page."""
    return re.sub(r"(\]\([\w./-]+)\.ipynb\)", r"\1.md)", markdown)


def _blocks(notebook: nbformat.NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield cell.source
        else:
            yield f"```python\n{cell.source}\n```"
            yield from map(_output, cell.outputs)


def _output(output: nbformat.NotebookNode) -> str:
    if picture := output.get("data", {}).get("image/png"):
        source = f"data:image/png;base64,{picture.strip()}"
        return f'<p><img alt="The figure that the code above draws" src="{source}"></p>'
    text = output.text if output.output_type == "stream" else output.data["text/plain"]
    return f'```text title="Output"\n{text.rstrip()}\n```'
