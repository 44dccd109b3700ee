"""One checksum for a whole export, and the commands that compute it without ppds."""

import hashlib
from pathlib import Path

MARKDOWN_SHEET, HTML_SHEET = SHEETS = "privacy.md", "privacy.html"
"""The two forms of the privacy sheet. They state the checksum, so it cannot cover them."""

SHELL_COMMAND = f"""\
find . ! -type d ! -path ./{MARKDOWN_SHEET} ! -path ./{HTML_SHEET} \\
  -exec sha256sum {{}} + | LC_ALL=C sort | sha256sum"""
# One line in double quotes suits every shell. With -I, Python imports nothing from the folder.
PYTHON_COMMAND = (
    'python -I -c "import hashlib, pathlib; h = lambda b: hashlib.sha256(b).hexdigest(); '
    "print(h(''.join(sorted(h(p.read_bytes()) + 2 * ' ' + './' + p.as_posix() + chr(10) "
    f"for p in pathlib.Path().rglob('*') if p.is_file() and str(p) not in {SHEETS})).encode()))\""
)


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_export(folder: Path) -> str:
    """The SHA-256 of the sorted lines that `sha256sum` prints for all files but the sheets."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    lines = (f"{of_file(folder / name)}  ./{name}\n" for name in names if name not in SHEETS)
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()
