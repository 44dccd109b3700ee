"""Lists the methods, datasets, scenarios, profiles, classifiers and metrics for `ppds list`."""

from pathlib import Path

from ppds_bench.config import plugins
from ppds_bench.config.compose import compose_run
from ppds_bench.config.files import choices, read_choice
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError, registry
from ppds_bench.core.registry import PartType


def all_choices(config_dir: Path | None = None) -> Json:
    """Every choice that a user has, built in or plugged in, with its summary."""

    def summaries(part_type: PartType) -> dict[str, str]:
        return {
            name: _summary(part_type, name, config_dir)
            for name in registry.names(part_type, config_dir)
        }

    return {
        "format": OUTPUT_FORMAT,
        "methods": summaries("method"),
        "datasets": summaries("dataset"),
        "kinds": summaries("kind"),
        "scenarios": {name: read_choice("scenario", name) for name in choices("scenario")},
        "profiles": choices("profile"),
        "classifiers": registry.names("scorer", config_dir),
        "classifier_summaries": summaries("scorer"),
        "metrics": {
            name: _metric(name, config_dir) for name in registry.names("metric", config_dir)
        },
    }


def _summary(part_type: PartType, name: str, config_dir: Path | None) -> str:
    try:
        fields = plugins.config_fields(part_type, name, config_dir)
    except UsageError as error:
        return f"Broken. {error}"
    if name in registry.built_in(part_type):
        kinds = [kind for kind in fields["takes"] if kind in registry.built_in("kind")]
        kinds = [kind for kind in kinds if not registry.methods_of(kind)] or kinds
        takes = "" if kinds == [registry.default_kind()] else f" ({' or '.join(kinds)})"
        summary = str(fields.get("summary", ""))
        return summary if part_type in ("metric", "kind") else summary + takes
    label = "Plug-in"
    if part_type == "dataset":
        label = "Public" if fields["public"] else "Private"
    return f"{label}: {fields['summary']}"


def _metric(name: str, config_dir: Path | None) -> Json:
    entry, summary = registry.built_in("metric").get(name), _summary("metric", name, config_dir)
    groups = entry.groups if entry else []
    found = {"name": name, "group": groups[0] if groups else "fidelity", "in_groups": bool(groups)}
    if summary.startswith("Broken."):
        return found | {"better": "", "reads": [], "summary": summary, "takes": []}
    found["takes"] = plugins.config_fields("metric", name, config_dir)["takes"]
    metric = plugins.metric(name, config_dir)
    reads = {"receipt": [], "method": [], "attack": ["train"]}
    found |= {"better": metric.better, "reads": reads.get(metric.needs, ["train", "test"])}
    return found | {"summary": summary or metric.summary}


def method_settings(
    name: str, config_dir: Path | None = None, eps: float = 10, kind: str = "auto"
) -> Json:
    """A method's settings under each profile, for this kind of data or else for its first."""
    specs = {}
    for profile in choices("profile"):
        overrides = [f"method={name}", f"profile={profile}", f"eps={eps}", "tuned=false"]
        specs[profile] = compose_run(overrides, config_dir=config_dir, stored={"kind": kind}).method
    settings = {profile: spec.settings for profile, spec in specs.items()}
    return {"format": OUTPUT_FORMAT, "method": specs["fast"].name, "settings": settings}
