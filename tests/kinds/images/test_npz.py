"""Files as the field's tools write them give the same records, or a message."""

import io
import itertools
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.readers import arrays, keys, npz
from ppds_bench.kinds.images.readers.arrays import AmbiguousError

RANDOM = np.random.default_rng(0)
Y = np.arange(12) % 3
RANGES = {
    "uint8": lambda b: b,
    "int64": lambda b: b.astype(np.int64),
    "uint16": lambda b: b.astype(np.uint16) * 257,
    "uint16 of bytes": lambda b: b.astype(np.uint16),
    "0-255": lambda b: b.astype(np.float32),
    "0-1": lambda b: b / 255,
    "0-1 half": lambda b: (b / 255).astype(np.float16),
    "0-1 big-endian": lambda b: (b / 255).astype(">f4"),
    "-1-1": lambda b: b / 127.5 - 1,
    "-1-1 single": lambda b: (b.astype(np.float32) * np.float32(1 / 255) - 0.5) / 0.5,
}
LABELS = [Y, Y.astype(np.uint8), Y * 1.0, Y[:, None], np.eye(3)[Y], np.eye(3, dtype=bool)[Y]]


def pixels(*shape):
    return RANDOM.integers(0, 256, (12, *shape), dtype=np.uint8)


@pytest.fixture
def read(tmp_path):
    def save_and_read(x, y=Y, keys=("x", "y"), save=np.savez, **options):
        save(tmp_path / "made.npz", **dict(zip(keys, (x, y), strict=True)))
        return npz.read(tmp_path / "made.npz", **options)

    return save_and_read


@pytest.mark.parametrize("scale", RANGES.values(), ids=RANGES)
def test_every_form_gives_the_same_bits(read, scale, monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK", 100)
    grey, rgb = pixels(1, 5, 7), pixels(3, 5, 7)
    last = rgb.transpose(0, 2, 3, 1)
    forms = [
        *((grey, x, None) for x in (grey, grey[:, 0], grey.reshape(12, 5, 7, 1))),
        *((rgb, x, None) for x in (rgb, last, np.asfortranarray(last))),
        (grey, grey.reshape(12, -1), None),
        (rgb, rgb.reshape(12, -1), "channels-first"),
        (rgb, last.reshape(12, -1), "channels-last"),
    ]
    saves = [np.savez, np.savez_compressed]
    pairs = [*keys.KEYS, ("arr_0", "arr_1"), ("arr_1", "arr_0"), ("x_train", "y_train")]
    for (truth, x, layout), y, pair, save in zip(
        forms, *map(itertools.cycle, (LABELS, pairs, saves)), strict=False
    ):
        options = {"layout": layout, "shape": truth.shape[1:]}
        for found in (
            read(scale(x), y, pair, save, **options),
            arrays.convert(scale(x), y, **options),
        ):
            assert found.x.tobytes() == (truth.astype(np.float32) / 255).tobytes()
            assert (found.labels.dtype, found.labels.tolist()) == (np.int64, Y.tolist())


def test_continuous_pixels_keep_their_precision_and_agree_in_both_ranges(read):
    x = RANDOM.random((12, 1, 9, 9), dtype=np.float32) ** 4
    assert 0 < np.abs((2 * x - 1 + 1) / 2 - x).max() < 2e-8
    assert np.abs(read(x).x - x).max() < 2e-8
    assert read(x).x.tobytes() == read(2 * x - 1).x.tobytes() == read(x.astype(float)).x.tobytes()


def test_the_notes_say_how_it_was_read(read):
    found = read(pixels(36) / 127.5 - 1, np.eye(3)[Y], ("data", "labels"))
    assert found.notes == (
        "keys data and labels",
        "12 images of 6 × 6, grey (flat)",
        "float64 pixels in [-1, 1]",
        "one-hot labels",
    )


@pytest.mark.parametrize(
    ("x", "flag"),
    [
        (pixels(3, 8, 3), "--layout"),
        (pixels(3 * 16), "--layout"),
        (pixels(4, 4) % 2, "--range"),
        (pixels(4, 4) % 17, "--range"),
        (pixels(4, 4) / 255 - 0.2, "--range"),
        (pixels(4, 4) / 200, "--range"),
        (pixels(4, 4).astype(np.uint16) + 20, "--range"),
        (RANDOM.standard_normal((12, 4, 4)), "--range"),
    ],
)
def test_doubt_asks_for_a_flag(read, x, flag):
    with pytest.raises(AmbiguousError, match=f"made.npz.*{flag}"):
        read(x)
    assert len(read(x, layout="channels-last", pixel_range=(0, 16)).x) == 12


def test_a_stated_range_clips_and_counts(read):
    found = read(np.tile([-0.5, 0.25, 1, 3], (12, 1)), pixel_range=(0, 2))
    assert found.x[0].ravel().tolist() == [0, 0.125, 0.5, 1]
    assert "24 of 48 values clipped" in found.notes[2]


def with_nan():
    x = pixels(4, 4) / 255
    x[7, 2, 1] = np.nan
    return x


@pytest.mark.parametrize(
    ("x", "y", "options", "cause"),
    [
        (with_nan(), Y, {}, "NaN or infinite pixels, first in image 7"),
        (pixels(4, 4), Y[:11], {}, r"12 images, but labels shaped \(11,\)"),
        (pixels(4, 4), Y + np.nan, {}, "labels that are NaN or fractions"),
        (pixels(4, 4), Y / 2, {}, "labels that are NaN or fractions"),
        (pixels(4, 4), np.full((12, 2), 0.5), {}, "not one-hot"),
        (pixels(4, 4), np.tile([1, 0.5, -0.5], (12, 1)), {}, "not one-hot"),
        (pixels(4, 4), Y.astype(object), {}, "'y' as pickled"),
        ({"x": 1}, Y, {"keys": ("arr_0", "b")}, "'arr_0' as pickled"),
        (pixels(4, 4), Y, {"keys": ("a", "y")}, "Save them as x and y"),
        (pixels(4, 4), Y, {"shape": (1, 28, 28)}, "not 28 × 28, grey"),
        (pixels(35), Y, {}, "square"),
        (pixels(4, 4)[:0], Y[:0], {}, "holds no images"),
        (pixels(1, 5000), Y, {}, "4096 or less"),
    ],
)
def test_bad_content_is_named(read, x, y, options, cause):
    with pytest.raises(UsageError, match=f"made.npz.*{cause}"):
        read(x, y, **options)


def test_a_cut_or_corrupted_file_gives_a_message_or_the_right_records(tmp_path):
    path, x = tmp_path / "made.npz", pixels(4, 4)
    np.savez_compressed(path, x=x, y=Y)
    whole = path.read_bytes()
    for content in [whole[:cut] for cut in range(0, len(whole), 20)] + [pickle.dumps((x, Y))]:
        path.write_bytes(content)
        with pytest.raises(UsageError, match="truncated, damaged or not an"):
            npz.read(path)
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert np.array_equal(npz.read(path).x[:, 0] * 255, x)
        except UsageError as error:
            assert "made.npz" in str(error)


@pytest.mark.parametrize(("count", "cause"), [(3_000_000, "too large"), (2_000_000, "truncated")])
def test_sizes_are_refused_from_the_headers(tmp_path, count, cause):
    with zipfile.ZipFile(tmp_path / "made.npz", "w") as archive:
        for key, shape in {"x": (count, 28, 28), "y": (count,)}.items():
            header = io.BytesIO()
            fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(header, fields)
            archive.writestr(f"{key}.npy", header.getvalue())
    with pytest.raises(UsageError, match=cause):
        npz.read(tmp_path / "made.npz")


@pytest.mark.parametrize(("dtype", "most"), [(np.float32, 1.3), (np.float64, 3.2)])
def test_reading_holds_only_the_stored_array_and_the_result(dtype, most, tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK", 2**13)
    np.savez(tmp_path / "made.npz", x=RANDOM.random((1200, 16, 16, 3), dtype), y=np.tile(Y, 100))
    tracemalloc.start()
    found = npz.read(tmp_path / "made.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < most * found.x.nbytes
