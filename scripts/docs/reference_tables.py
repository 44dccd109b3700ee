"""The reference's lists: each command's options from its help, and the built-ins from configs/."""

import re
from collections.abc import Iterator
from typing import Any

import typer

from ppds_bench.cli import app
from ppds_bench.config import plugins
from ppds_bench.core import registry
from ppds_bench.core.registry import PartType
from scripts import common
from scripts.docs.markdown_tables import as_markdown, sections

_KINDS = {"linked": "Linked tables"}
_PARTS: dict[PartType, tuple[str, str]] = {
    "method": ("Methods", "method="),
    "dataset": ("Datasets", "dataset="),
    "scorer": ("Scorers", "classifiers=[…]"),
    "metric": ("Metrics", "metrics=[…]"),
}


@sections
def commands() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        context = typer.Context(command, info_name=name)
        yield f"## ppds {name}"
        for paragraph in command.help.split("\n\n"):
            yield re.sub(r"^Example: (.*)", r"Example: `\1`", paragraph)
        records = filter(None, (option.get_help_record(context) for option in command.params))
        rows = [
            (f"`{typed.removesuffix(' <list[str]>')}`", _cell(meaning))
            for typed, meaning in records
        ]
        yield as_markdown(["Argument or option", "Meaning"], rows, ":--")


@sections
def catalogue() -> Iterator[str]:
    for kind, entry in registry.built_in("kind").items():
        title = _KINDS.get(kind, kind.capitalize())
        yield f"## {title}"
        yield f"{entry.fields['summary']}."
        for part_type, (heading, typed) in _PARTS.items():
            yield f"### {heading} for {title.lower()}"
            entries = [e for e in registry.built_in(part_type).values() if e.takes(kind)]
            header = [f"`{typed}`", "Summary", "Groups"]
            header += ["Better"] if part_type == "metric" else []
            yield as_markdown(header, [_row(each, kind) for each in entries], ":--")


def _row(entry: registry.Entry, kind: str) -> list[str]:
    fields = plugins.config_fields(entry.part_type, entry.name, None, kind)
    name, groups = f"`{entry.name}`", ", ".join(f"`{g}`" for g in fields.get("groups", ()))
    if entry.part_type == "metric":
        metric = plugins.metric(entry.name, None, kind)
        return [name, _cell(fields.get("summary") or metric.summary), groups, metric.better]
    if entry.part_type == "method" and (page := _method_page(entry.name)):
        name = f"[{name}](methods/{page})"
    return [name, _cell(fields["summary"]), groups]


def _method_page(name: str) -> str | None:
    """The page that the methods' overview links this name to. Some methods share one."""
    overview = (common.ROOT / "docs/methods/README.md").read_text("utf-8")
    link = re.search(rf"\[[^\]]*`{name}`[^\]]*\]\((\w+\.md)\)", overview)
    return link[1] if link else None


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")
