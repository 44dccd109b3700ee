"""DICOM files: their values, their people, their refusals, and that their tags stay private."""

import io
import json
import struct
import sys
import tracemalloc

import numpy as np
import pydicom
import pytest
from dicom_files import SECRET, SECRET_UID, item, save, table
from own_data import QUICK, arrays, as_folder, scans
from PIL import Image
from pydicom import uid
from reading import Loaded

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.readers import dicom, dicom_display

RANDOM = np.random.default_rng(0)
CT = RANDOM.integers(-200, 900, (6, 8)).astype(np.int16)
DEEP = RANDOM.integers(0, 4096, (6, 8)).astype(np.uint16)
GREY = RANDOM.integers(0, 256, (6, 8)).astype(np.uint8)
RGB = RANDOM.integers(0, 256, (6, 8, 3)).astype(np.uint8)
RESCALE = {"RescaleSlope": 2, "RescaleIntercept": -1024}
WINDOW = {"WindowCenter": 40, "WindowWidth": 400}
HU = 2.0 * CT - 1024


def linear(values, centre, width):
    """The window of DICOM's part 3, C.11.2.1.2.1."""
    return np.clip((values - (centre - 0.5)) / (width - 1) + 0.5, 0, 1)


def read(folder, **settings):
    """The image in the class `a`, channels last. A PNG makes the second class."""
    as_folder(folder, [GREY], ["b"])
    return Loaded(folder, private=False, **settings).in_file_order().x[0].transpose(1, 2, 0)


def compressed(values, form, **options):
    Image.fromarray(values).save(file := io.BytesIO(), form, **options)
    return file.getvalue()


CURVE = np.rint(4095 * np.linspace(0, 1, 600) ** 2)
ON_CURVE = CURVE[np.clip(HU + 300, 0, 599).astype(int)]
GROUPS = {
    "SharedFunctionalGroupsSequence": [item(PixelValueTransformationSequence=[item(**RESCALE)])],
    "PerFrameFunctionalGroupsSequence": [item(FrameVOILUTSequence=[item(**WINDOW)])],
}
NEGATIVE = {"PhotometricInterpretation": "MONOCHROME1"}
WINDOWED = {
    "window": (RESCALE | WINDOW, linear(HU, 40, 400)),
    "negative": (RESCALE | WINDOW | NEGATIVE, 1 - linear(HU, 40, 400)),
    "first of two": ({"WindowCenter": [300, 0], "WindowWidth": [500, 9]}, linear(CT, 300, 500)),
    "falling slope": (WINDOW | {"RescaleSlope": -0.5}, linear(-0.5 * CT, 40, 400)),
    "empty slope": (WINDOW | {"RescaleSlope": None}, linear(CT, 40, 400)),
    "sigmoid": (WINDOW | {"VOILUTFunction": "SIGMOID"}, 1 / (1 + np.exp(-(CT - 40) / 100))),
    "VOI LUT": (RESCALE | WINDOW | {"VOILUTSequence": table(CURVE, -300, 12)}, ON_CURVE / 4095),
    "long 8-bit VOI LUT": (
        RESCALE | {"VOILUTSequence": table(CURVE // 16, -300, 8)},
        ON_CURVE // 16 / 255,
    ),
    "modality LUT": (
        WINDOW | {"ModalityLUTSequence": table(CURVE, -100, 16)},
        linear(CURVE[np.clip(CT + 100, 0, 599)], 40, 400),
    ),
    "functional groups": (GROUPS, linear(HU, 40, 400)),
}


@pytest.mark.parametrize("case", WINDOWED)
@pytest.mark.parametrize("declared", [None, (-160, 240)])
def test_a_window_sets_black_and_white_whatever_the_range(tmp_path, monkeypatch, case, declared):
    monkeypatch.setattr(dicom_display, "_BLOCK", 20)
    tags, expected = WINDOWED[case]
    save(tmp_path / "a" / "scan.dcm", CT, **tags)
    assert read(tmp_path, range=declared)[..., 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "tags", "declared", "expected"),
    [
        (CT, RESCALE, (-1000, 400), np.clip((HU + 1000) / 1400, 0, 1)),
        (DEEP, {}, None, DEEP / 4095),
        (DEEP, {"RescaleSlope": 1, "WindowCenter": 0, "WindowWidth": 0}, None, DEEP / 4095),
        (DEEP, NEGATIVE, None, 1 - DEEP / 4095),
        (DEEP, {"RescaleSlope": 0.25}, (0, 2000), DEEP / 8000),
        (GREY, NEGATIVE, None, 1 - GREY / 255),
        (GREY // 4, {"BitsStored": 6}, None, GREY // 4 / 63),
    ],
)
def test_without_a_window_the_range_applies(tmp_path, values, tags, declared, expected):
    save(tmp_path / "a" / "scan.dcm", values, **tags)
    assert read(tmp_path, range=declared)[..., 0] == pytest.approx(expected, abs=1e-5)


def test_signed_values_without_a_window_ask_for_a_range(tmp_path):
    save(tmp_path / "a" / "scan.dcm", CT, **RESCALE)
    with pytest.raises(UsageError, match=r"Declare them: data\.range"):
        read(tmp_path)


def test_other_files_do_not_change_a_windowed_one(tmp_path):
    save(tmp_path / "a" / "0.dcm", CT, **WINDOW)
    alone = read(tmp_path)
    save(tmp_path / "a" / "1.dcm", DEEP // 4)
    save(tmp_path / "a" / "2.dcm", DEEP, RescaleSlope=0.05)
    assert (read(tmp_path) == alone).all()


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.ExplicitVRBigEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
        uid.JPEG2000Lossless,
    ],
)
def test_every_lossless_encoding_gives_the_same_values(tmp_path, syntax):
    is_jpeg = syntax == uid.JPEG2000Lossless
    frames = [compressed(DEEP, "JPEG2000", no_jp2=True)] if is_jpeg else None
    save(tmp_path / "a" / "scan.dcm", DEEP, syntax, frames)
    assert read(tmp_path)[..., 0] == pytest.approx(DEEP / 4095, abs=1e-6)


def test_a_file_without_a_preamble(tmp_path):
    dataset = pydicom.dcmread(path := save(tmp_path / "a" / "old.dcm", DEEP))
    item(**{e.keyword: e.value for e in dataset}).save_as(path, implicit_vr=True)
    assert b"DICM" not in path.read_bytes()
    assert read(tmp_path)[..., 0] == pytest.approx(DEEP / 4095, abs=1e-6)


def test_colour(tmp_path):
    to_ybr = [[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]]
    ybr = np.rint(RGB @ np.transpose(to_ybr) + [0, 128, 128]).clip(0, 255).astype(np.uint8)
    colours = np.random.default_rng(1).integers(0, 2**16, (256, 3)).astype("<u2")
    palette = {"PhotometricInterpretation": "PALETTE COLOR"}
    for name, entries in zip(("Red", "Green", "Blue"), colours.T, strict=True):
        palette[f"{name}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        palette[f"{name}PaletteColorLookupTableData"] = entries.tobytes()
    planes = {"PlanarConfiguration": 1, "PixelData": RGB.transpose(2, 0, 1).tobytes()}
    cases = [
        (RGB, WINDOW, RGB / 255, 1e-6),
        (RGB, planes, RGB / 255, 1e-6),
        (RGB.astype(np.uint16), {"BitsStored": 12}, RGB / 4095, 1e-5),
        (ybr, {"PhotometricInterpretation": "YBR_FULL"}, RGB / 255, 2 / 255),
        (GREY, palette, colours[GREY] / 65535, 1e-6),
    ]
    for number, (values, tags, expected, error) in enumerate(cases):
        save(tmp_path / str(number) / "a" / "scan.dcm", values, **tags)
        assert read(tmp_path / str(number)) == pytest.approx(expected, abs=error)


NAMES = ["a/1.dcm", "a/2.DCM", "a/3.dicom", "b/IM0004", "b/series/1.2.840.5", "b/IM0006"]


@pytest.fixture
def folder(tmp_path):
    """Six 8-bit files, two for each of three patients."""
    for number, name in enumerate(NAMES):
        save(tmp_path / "scans" / name, GREY + number, PatientID=f"{SECRET}{number // 2}")
    return tmp_path / "scans"


def listed(folder, header, rows):
    (folder / "list.csv").write_text("\n".join([*header, *rows]))
    return folder / "list.csv"


def test_any_name_is_read_and_an_index_is_skipped(folder, tmp_path):
    for index in ("DICOMDIR", "a/DICOMDIR"):
        save(folder / index, GREY, without=["PixelData"])
    pngs = as_folder(tmp_path / "pngs", [GREY + n for n in range(6)], "aaabbb")
    loaded = Loaded(folder)
    assert loaded.digest == Loaded(pngs).digest
    assert "'DICOMDIR': 2." in loaded.notes[-1]
    save(folder / "IM0007", GREY)
    with pytest.raises(UsageError, match="IM0007 is in no class folder"):
        Loaded(folder)


@pytest.mark.parametrize("header", [[], ["scan,diagnosis"]])
def test_lists_and_folders_give_the_same_people(folder, header):
    expected = Loaded(folder, unit="PatientID", private=False)
    assert "6 images of 3 people" in expected.notes[0]
    rows = [f"{name.removesuffix('.dcm')},{name[0]}" for name in reversed(NAMES)]
    found = Loaded(listed(folder, header, rows), unit="PatientID", private=False)
    assert found.digest == expected.digest


def test_a_column_of_that_name_goes_before_the_tag(folder):
    rows = [f"{name},{name[0]},{number}" for number, name in enumerate(NAMES)]
    loaded = Loaded(listed(folder, ["path,label,PatientID"], rows), unit="PatientID")
    assert "of 6 people" in loaded.notes[0]
    assert any("no DICOM tag is read" in note for note in loaded.notes)


@pytest.mark.parametrize(
    ("header", "row"), [("id,label", "{0}/{1},{0}"), ("raw,made,y", "{0}/{1}.dcm,{0}/{1}.png,{0}")]
)
def test_a_list_that_may_mean_originals_or_copies_is_refused(tmp_path, header, row):
    as_folder(tmp_path, [GREY + n for n in range(4)], "aabb")
    path = listed(tmp_path, [header], [row.format(c, n) for n, c in enumerate("aabb")])
    for number, label in enumerate("aabb"):
        save(tmp_path / label / f"{number}.dcm", DEEP + number)
    with pytest.raises(UsageError, match=r"0\.png|path_column"):
        Loaded(path)


@pytest.mark.parametrize("person", ["P1\\", "Mü1"])
def test_an_id_that_can_be_read_in_two_ways_is_refused(tmp_path, person):
    save(tmp_path / "0.dcm", DEEP, PatientID=person)
    with pytest.raises(UsageError, match="not one text in a stated character set"):
        dicom.patient_id(tmp_path / "0.dcm")


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def vast_jpeg():
    content = compressed(GREY, "JPEG")
    sides = content.index(b"\xff\xc0") + 5
    return content[:sides] + struct.pack(">HH", 13_000, 13_000) + content[sides + 4 :]


JPEG = compressed(GREY, "JPEG")
BAD_FILES = {
    "frames": (lambda p: save(p, GREY, Rows=3, NumberOfFrames=2), "several frames"),
    "unstated frames": (lambda p: save(p, GREY, Rows=3), "several frames"),
    "two JPEGs": (lambda p: save(p, GREY, uid.JPEGBaseline8Bit, [JPEG] * 2), "several frames"),
    "report": (lambda p: save(p, GREY, without=["PixelData", "Rows"]), "no pixel data"),
    "cut in pixels": (lambda p: cut(save(p, GREY), -9), "truncated"),
    "cut in RLE": (lambda p: cut(save(p, GREY, uid.RLELossless), -30), "truncated"),
    "huge": (lambda p: save(p, RGB, Rows=65535, Columns=65535), "the limit"),
    "large": (lambda p: save(p, RGB, Rows=8900, Columns=8900), "truncated"),
    "huge JPEG": (lambda p: save(p, GREY, uid.JPEGBaseline8Bit, [vast_jpeg()]), "damaged"),
    "no decoder": (lambda p: save(p, GREY, uid.JPEGLSLossless, [SECRET.encode()]), "pylibjpeg"),
    "video": (lambda p: save(p, GREY, uid.MPEG2MPML, [b"00"]), "video"),
    "colours": (lambda p: save(p, GREY, PhotometricInterpretation=SECRET.upper()), "not grey"),
    "window": (lambda p: save(p, GREY, **WINDOW, VOILUTFunction=SECRET.upper()), "window"),
    "no id": (lambda p: save(p, GREY, without=["PatientID"]), "empty PatientID"),
    "blank id": (lambda p: save(p, GREY, PatientID="  "), "empty PatientID"),
    "PNG": (lambda p: p.write_bytes(compressed(GREY, "PNG")), "no PatientID"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_named_and_its_tags_are_not(ppds, folder, store, case):
    make, cause = BAD_FILES[case]
    make(folder / "a" / "bad.dcm")
    result = ppds("run method=dp_gmm eps=1 data.unit=PatientID --train", folder)
    assert (result.exit_code, store.exists()) == (2, False)
    assert "bad.dcm" in result.stderr
    assert cause in result.stderr.partition("bad.dcm")[2]
    assert len(result.stderr.splitlines()) == 1
    assert SECRET.lower() not in result.stderr.lower()


def test_a_file_cut_anywhere_is_refused(tmp_path):
    content = save(path := tmp_path / "a" / "scan.dcm", GREY, **WINDOW).read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(UsageError, match=r"scan\.dcm"):
            dicom.decode(path)


def test_a_deflated_file_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(dicom, "MAX_BYTES", 2**20)
    blank = np.zeros((8000, 8000), np.uint16)
    path = save(tmp_path / "blank.dcm", blank, uid.DeflatedExplicitVRLittleEndian)
    tracemalloc.start()
    with pytest.raises(UsageError, match="MB, the limit"):
        dicom.patient_id(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < blank.nbytes / 2


def test_without_pydicom_one_line_names_the_extra(ppds, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydicom", None)
    result = ppds("run method=dp_gmm eps=1 --train", folder)
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert "pip install 'ppds[dicom]'" in result.stderr


def test_a_run_counts_patients_and_publishes_no_tag(ppds, tmp_path, store):
    x, y = scans(600)
    for number, image in enumerate(x):
        tags = RESCALE | WINDOW | {"PatientID": f"{SECRET}{number // 2}"}
        save(tmp_path / "ct" / y[number] / f"IM{number}", image.astype(np.int16) + 430, **tags)
    line = f"run method=dp_gmm eps=8 data.unit=PatientID data.test_share=0 {QUICK} --train"
    result = ppds(line, tmp_path / "ct")
    assert result.exit_code == 0, result.stderr
    assert "600 images of 300 people" in result.stderr
    exported = ppds("export", result.record["id"], "--out", tmp_path / "out")
    assert exported.exit_code == 0, exported.stderr
    manifest = json.loads((tmp_path / "out" / "export.json").read_bytes())
    assert manifest["size"] == pytest.approx(300, abs=40)
    files = [f for top in (store, tmp_path / "out") for f in top.rglob("*") if f.is_file()]
    contents = [f.read_bytes() for f in files] + [(result.stdout + result.stderr).encode()]
    contents += [a.tobytes() for f in files if f.suffix == ".npz" for a in arrays(f).values()]
    for text in (SECRET, SECRET_UID):
        for encoding in ("utf-8", "utf-32-le"):
            assert not any(text.encode(encoding) in content for content in contents)
