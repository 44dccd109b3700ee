"""Lists the methods, datasets, scenarios, profiles, classifiers and metrics for `ppds list`."""

from pathlib import Path

from ppds_bench.config import plugins
from ppds_bench.config.compose import compose_run
from ppds_bench.config.files import choices, read_choice
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError, registry
from ppds_bench.core.registry import PartType


def everything(config_dir: Path | None = None) -> Json:
    """Every choice that a user has, built in or plugged in, with its summary."""

    def summaries(kind: PartType) -> dict[str, str]:
        return {name: _summary(kind, name, config_dir) for name in registry.names(kind, config_dir)}

    return {
        "format": OUTPUT_FORMAT,
        "methods": summaries("method"),
        "datasets": summaries("dataset"),
        "scenarios": {name: read_choice("scenario", name) for name in choices("scenario")},
        "profiles": choices("profile"),
        "classifiers": registry.names("scorer", config_dir),
        "classifier_summaries": summaries("scorer"),
        "metrics": {
            name: _metric(name, config_dir) for name in registry.names("metric", config_dir)
        },
    }


def _summary(kind: PartType, name: str, config_dir: Path | None) -> str:
    try:
        fields = plugins.declared(kind, name, config_dir)
    except UsageError as error:
        return f"Broken. {error}"
    if name in registry.built_in(kind):
        takes = {"images": "", "tables": " (tables)"}.get(
            " ".join(fields["takes"]), " (images or tables)"
        )
        summary = str(fields.get("summary", ""))
        return summary if kind == "metric" else summary + takes
    label = "Plug-in"
    if kind == "dataset":
        label = "Public" if fields["public"] else "Private"
    return f"{label}: {fields['summary']}"


def _metric(name: str, config_dir: Path | None) -> Json:
    entry, summary = registry.built_in("metric").get(name), _summary("metric", name, config_dir)
    groups = entry.groups if entry else []
    found = {"name": name, "group": groups[0] if groups else "fidelity", "in_groups": bool(groups)}
    found["takes"] = entry.takes if entry else ["images"]
    if summary.startswith("Broken."):
        return found | {"better": "", "reads": [], "summary": summary}
    metric = plugins.metric(name, config_dir)
    reads = {"receipt": [], "method": [], "attack": ["train"], "attack_features": ["train"]}
    found |= {"better": metric.better, "reads": reads.get(metric.needs, ["train", "test"])}
    return found | {"summary": summary or metric.summary}


def method_settings(
    name: str, config_dir: Path | None = None, eps: float = 10, *, tables: bool = False
) -> Json:
    """A method's settings under each profile: for images, if it takes them and not `tables`."""
    specs = {}
    for profile in choices("profile"):
        overrides = [f"method={name}", f"profile={profile}", f"eps={eps}", "tuned=false"]
        if tables:
            overrides.append("dataset=adult")
        specs[profile] = compose_run(overrides, config_dir=config_dir).method
    settings = {profile: spec.settings for profile, spec in specs.items()}
    return {"format": OUTPUT_FORMAT, "method": specs["fast"].name, "settings": settings}
