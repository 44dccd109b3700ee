"""One hostile record or person changes nothing in an export but through the noised answers."""

import copy
import json
import shutil

import numpy as np
import pytest
from own_data import as_folder, as_npz, scans, uncommented

from ppds_bench.data.user_data import keyed
from ppds_bench.kinds.images import user_images
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.noised_counts import NoisedCounts

RUN = "run method=dp_gmm eps=20 classifiers=[] --jobs 1 --json"
X, Y = scans(300)


def hostile_file(random):
    """An image of any size, colour and depth, under any label."""
    sides = random.choice([1, 6, 8, 50, 300], 2)
    kind = random.integers(4)
    values = random.random((*sides, 3) if kind == 0 else sides)
    image = [(255 * values).astype(np.uint8)] * 2
    image += [(4095 * values).astype(np.uint16), (80 * values - 40).astype(np.float32)]
    return image[kind], random.choice(["ill", "well", "Jane Roe", "0"])


@pytest.fixture
def exported(ppds, tmp_path, monkeypatch):
    """The first call records the mechanisms' answers, and later calls get them again."""
    tape, release, of_names, calls = [], Ledger.release, NoisedCounts.of_names, []

    def export(train, *more):
        answers, store, out = list(tape), tmp_path / f"s{len(calls)}", tmp_path / f"e{len(calls)}"

        def taped(real):
            def mechanism(*args, **options):
                with monkeypatch.context() as inner:
                    inner.setattr(Ledger, "release", release)
                    answer = real(*args, **options)
                if calls:
                    return answers.pop(0)
                tape.append(copy.deepcopy(answer))
                return answer

            return mechanism

        monkeypatch.setattr(Ledger, "release", taped(release))
        monkeypatch.setattr(NoisedCounts, "of_names", taped(of_names))
        result = ppds(RUN, "--train", train, "--store", store, *more)
        assert result.exit_code == 0, result.stderr
        assert ppds("export", result.record["id"], "--store", store, "--out", out).exit_code == 0
        calls.append(out)
        date = json.loads((out / "export.json").read_bytes())["date"].encode()
        return {path.name: path.read_bytes().replace(date, b"") for path in out.iterdir()}

    return export


def sides(path, unit=None):
    data = user_images.load(path, None, reading := ImageOptions(unit=unit))
    data = keyed(data, b"a store's key")
    part, (train, _, test) = data.train, data.divide(reading, 1.0)
    return [{tuple(words) for words in part.survey.words[rows].tolist()} for rows in (train, test)]


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("unit", [None, "prefix"])
def test_a_hostile_file_or_person(unit, declared, exported, ppds, tmp_path):
    names = [f"p{index // 2}_{index}.png" for index in range(len(X))]
    base, more = as_folder(tmp_path / "base", X, Y, names), [f"data.unit={unit or 'record'}"]
    if declared:
        assert ppds("describe --train", base, "--out", tmp_path / "s.yaml", *more).exit_code == 0
        more = ["--schema", uncommented(tmp_path / "s.yaml")]
    first, before, trained = exported(base, *more), sides(base, unit), 0
    for seed in range(5):
        random, other = np.random.default_rng(seed), shutil.copytree(base, tmp_path / str(seed))
        images, labels = zip(*(hostile_file(random) for _ in range(12 if unit else 1)), strict=True)
        as_folder(other, images, labels, [f"x{seed}_{i}.tif" for i in range(len(images))])
        after = sides(other, unit)
        assert all(old <= new for old, new in zip(before, after, strict=True))
        assert sum(old == new for old, new in zip(before, after, strict=True)) == 1
        trained += before[0] != after[0]
        assert exported(other, *more) == first
    assert trained


@pytest.mark.parametrize(("pixel", "label"), [(40, "ill"), (-0.6, "well"), (0.2, "Jane Roe")])
def test_a_hostile_row_of_an_array(pixel, label, exported, tmp_path):
    x = X / 510
    first = exported(as_npz(tmp_path / "a.npz", x, Y))
    for shade in (0.1, 0.3):
        row = np.full((1, 6, 8), shade)
        row[0, 0, 0] = pixel
        other = as_npz(tmp_path / f"{shade}.npz", np.r_[row, x], np.r_[[label], Y])
        assert exported(other) == first


def test_the_samples_follow_the_noised_size_alone(exported, tmp_path):
    """The default number of samples changes between these two sizes."""
    x, y = scans(3125)
    first = exported(as_npz(tmp_path / "a.npz", x[:3124], y[:3124]))
    assert exported(as_npz(tmp_path / "b.npz", *scans(3300))) == first
