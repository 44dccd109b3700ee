"""Pretrained models by name or by folder."""

import hashlib

import pytest

from ppds_bench.core import UsageError, public_models


def model_in(folder, weights=b"weights"):
    folder.mkdir(parents=True)
    (folder / "model.safetensors").write_bytes(weights)
    return folder


def test_a_folder_is_named_by_its_weights_and_not_by_its_path(tmp_path):
    model = public_models.fetched(str(model_in(tmp_path / "secret project" / "tiny")))
    digest = hashlib.sha256(hashlib.sha256(b"weights").digest()).hexdigest()
    assert public_models.receipt(model)["source"] == f"tiny@{digest[:12]}"
    other = public_models.fetched(str(model_in(tmp_path / "tiny", b"others")))
    assert public_models.receipt(other)["weights"] != public_models.receipt(model)["weights"]


def test_a_name_is_fetched_at_its_revision_without_pickles_or_code(tmp_path, monkeypatch):
    asked = {}

    def download(name, **options):
        asked.update(options, name=name)
        return str(model_in(tmp_path / ("ab" * 20)))

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert str(public_models.fetched("made/up@v2")) == "made/up@abababababab"
    assert (asked["name"], asked["revision"]) == ("made/up", "v2")
    assert not [p for p in asked["allow_patterns"] if p.endswith((".py", ".bin", ".pt", "*"))]


def test_a_model_that_cannot_be_had_is_a_users_mistake(tmp_path, monkeypatch):
    def refuse(name, **options):
        raise OSError

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(UsageError, match="Could not fetch the model no/such"):
        public_models.fetched("no/such")
    with pytest.raises(UsageError, match=r"has no \.safetensors file"):
        public_models.fetched(str(tmp_path))
    with pytest.raises(UsageError, match="Cannot read the model"):
        public_models.fetched("~no-such-user/model")


def test_a_folder_cannot_stand_in_for_a_name(tmp_path, monkeypatch):
    model_in(tmp_path / "same" / "name")
    monkeypatch.chdir(tmp_path)
    from_hub = model_in(tmp_path / "commit")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **options: str(from_hub))
    assert public_models.fetched("same/name").folder == from_hub
    assert public_models.fetched("./same/name").folder == tmp_path / "same" / "name"


def test_another_vocabulary_is_another_revision(tmp_path):
    first, second = model_in(tmp_path / "a"), model_in(tmp_path / "b")
    (first / "vocab.txt").write_text("yes")
    (second / "vocab.txt").write_text("no")
    assert public_models.fetched(str(first)).revision != public_models.fetched(str(second)).revision


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('{"transformers_weights": "adapter_model.bin"}', "sets transformers_weights"),
        ('{"text_config": {"_attn_implementation": "a/kernel"}}', "sets attn_implementation"),
        ('{"configuration_files": ["config.4.0.0.json"]}', "sets configuration_files"),
        ("3", "damaged config.json"),
        ("{", "Cannot read the model"),
    ],
)
def test_a_config_that_would_load_more_is_refused(tmp_path, config, message):
    (model_in(tmp_path / "model") / "config.json").write_text(config)
    with pytest.raises(UsageError, match=message):
        public_models.fetched(str(tmp_path / "model"))


def test_shards_must_be_safetensors(tmp_path):
    index = model_in(tmp_path / "model") / "model.safetensors.index.json"
    index.write_text('{"weight_map": {"a": "model.safetensors", "b": "pickled.txt"}}')
    with pytest.raises(UsageError, match="sets weight_map"):
        public_models.fetched(str(tmp_path / "model"))
