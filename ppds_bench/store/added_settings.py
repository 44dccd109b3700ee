"""Settings that a method gained, at the values under which its earlier fits were made."""

from ppds_bench.core import Json

_ADDED: dict[str, Json] = {
    "dp_cgan": {"black": 0.0, "clip_tensors": False},
    "dp_merf": {"generator": "authors", "grid": 14, "averaging": 0.0, "black": 0.0},
    "dp_sinkhorn": {"black": 0.0, "batches": 1, "mirrors": 0, "coarse": False},
    "dpgan": {"black": 0.0},
    "gs_wgan": {"black": 0.0},
}
SAMPLING_ONLY = ("black", "threshold")


def method_settings(name: str, stored: Json) -> Json:
    """Stored settings, with those that their method has gained since."""
    return stored | {key: value for key, value in _ADDED.get(name, {}).items() if key not in stored}
