"""A build hook that chooses the wheel's sheets of samples.

Of runs that differ only in their seed, reports and figures show the sheet of the lowest seed.
The sheets are not packed again, because their records hold their checksums.
"""

import json
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def first_sheets(root: Path) -> list[Path]:
    alike: dict[str, list[tuple[int, Path]]] = {}
    for sheet in root.glob("results/store/runs/*/samples.png"):
        settings = json.loads(sheet.with_name("record.json").read_bytes())["settings"]
        seed = settings.pop("seed")
        alike.setdefault(json.dumps(settings, sort_keys=True), []).append((seed, sheet))
    return sorted(sheet for runs in alike.values() for seed, sheet in runs if seed == min(runs)[0])


class Pictures(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for sheet in first_sheets(root := Path(self.root)):
                build_data["force_include"][str(sheet)] = f"ppds_bench/{sheet.relative_to(root)}"
