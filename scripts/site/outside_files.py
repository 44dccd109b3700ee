"""A MkDocs hook that adds what lies outside docs/: the changelog, and the pictures in results/.

The sources link to each other as the repository lays them out, so that they also read well there.
"""

import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[2]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=changelog))
    for picture in sorted(ROOT.glob("results/*.png")):
        files.append(File.generated(config, f"results/{picture.name}", abs_src_path=str(picture)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """On the site, results/ lies one folder nearer to each page."""
    return re.sub(r"\]\(\.\./((?:\.\./)*results/\w+\.png)\)", r"](\1)", markdown)
