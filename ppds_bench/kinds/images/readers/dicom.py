"""Reads one DICOM file's pixels or its PatientID, and refuses a file that it cannot read.

Tags name people, so no message quotes a tag, or anything that pydicom says.
"""

import contextlib
import io
import itertools
import logging
import warnings
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset, dcmread, encaps, filereader, pixels, uid

from ppds_bench.core import UsageError
from ppds_bench.data.sheets import is_missing
from ppds_bench.kinds.images.readers import dicom_display, pictures
from ppds_bench.kinds.images.readers.pictures import MAX_PIXELS, File, Picture

MAX_BYTES = 2**29
"""Enough for `MAX_PIXELS` in 16-bit colour."""

_PIXEL_TAGS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_DAMAGED = "is a damaged or truncated DICOM file. Copy it again, or remove it."
_SEVERAL = "holds several frames. Save each as a file of its own, or remove it."
_TOO_LARGE = f"has over {MAX_PIXELS:,} pixels, the limit. Shrink it."
_TOO_LONG = f"holds over {MAX_BYTES >> 20} MB, the limit. Shrink it."
_ADD_DECODERS = "Run pip install 'pylibjpeg[all]', or save the file uncompressed."

logging.getLogger("pydicom").propagate = False  # Its log lines quote tags.


def decode(file: File) -> Picture:
    with _refusing(file, _DAMAGED):
        _check_header(file, _read(file, header_only=True))
        dataset = _read(file, header_only=False)
        stored = _stored_values(file, dataset)
    unusable = "has a rescaling, window or palette that ppds cannot apply. Save it as PNG."
    with _refusing(file, unusable):
        return dicom_display.picture(stored, dataset)


def patient_id(file: File) -> str:
    with _refusing(file, _DAMAGED):
        header = _read(file, header_only=True)
        tag = header.get("PatientID") or ""
    # Such an id could be read in two ways, and one patient would then count as two.
    if not isinstance(tag, str) or not (tag.isascii() or header.get("SpecificCharacterSet")):
        raise UsageError(
            f"{file} has a PatientID that is not one text in a stated character set. Mend that "
            "tag, or choose another data.unit."
        )
    person = tag.strip()
    if not person or is_missing(person):
        raise UsageError(
            f"{file} has a missing or empty PatientID. Fill in that tag, remove the file, "
            "or choose another data.unit."
        )
    return person


@contextlib.contextmanager
def _refusing(file: File, problem: str) -> Iterator[None]:
    """Silence pydicom's warnings, and report any of its errors as this problem."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UsageError:
        raise
    except Exception:  # A malformed file can raise almost any type.
        raise UsageError(f"{file} {problem}") from None


def _read(file: File, *, header_only: bool) -> Dataset:
    with pictures.open_bytes(file) as stream:
        if pictures.size_of(file) > MAX_BYTES or (header_only and _inflates_past_limit(stream)):
            raise UsageError(f"{file} {_TOO_LONG}")
        stream.seek(0)
        dataset = dcmread(stream, stop_before_pixels=header_only, force=True)
    if not dataset.file_meta.get("TransferSyntaxUID"):  # Old files do not state their encoding.
        dataset.file_meta.TransferSyntaxUID = (
            uid.ExplicitVRLittleEndian if dataset.original_encoding[1] else uid.ExplicitVRBigEndian
        )
    return dataset


def _inflates_past_limit(stream: BinaryIO) -> bool:
    """Whether the file is deflated and too long. pydicom unpacks all of it to read any tag."""
    filereader.read_preamble(stream, force=True)
    meta = filereader.read_dataset(stream, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return False
    inflater, length = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while length <= MAX_BYTES and not inflater.eof and (block := stream.read(2**14)):
        length += len(inflater.decompress(block))
    return length > MAX_BYTES


def _check_header(file: File, header: Dataset) -> None:
    """Refuse what is not one image within the limits, before any pixel is read."""
    if int(header.get("NumberOfFrames") or 1) > 1:
        raise UsageError(f"{file} {_SEVERAL}")
    if (header.get("Rows") or 0) * (header.get("Columns") or 0) > MAX_PIXELS:
        raise UsageError(f"{file} {_TOO_LARGE}")


def _stored_values(file: File, dataset: Dataset) -> NDArray[Any]:
    """The pixels, shaped (height, width) or (height, width, 3). pydicom turns YBR into RGB."""
    if not any(dataset.get(tag) for tag in _PIXEL_TAGS):
        raise UsageError(
            f"{file} has no pixel data: it is a report or an index, or is truncated. "
            "Remove it, or copy it again."
        )
    samples = dataset.SamplesPerPixel
    if dicom_display.SAMPLES.get(dataset.PhotometricInterpretation) != samples:
        raise UsageError(f"{file} is not grey, RGB, full-range YBR or palette. Save it as PNG.")
    _require_decoder(file, syntax := dataset.file_meta.TransferSyntaxUID)
    if syntax.is_encapsulated:
        _check_compressed_frame(file, dataset)
        with _refusing(file, f"is damaged, or needs another decoder. {_ADD_DECODERS}"):
            return pixels.pixel_array(dataset, index=0)
    values = pixels.pixel_array(dataset)
    if values.size != dataset.Rows * dataset.Columns * samples:
        raise UsageError(f"{file} {_SEVERAL}")
    return values


def _require_decoder(file: File, syntax: uid.UID) -> None:
    with _refusing(file, "is a video, or in an unknown encoding. Save it uncompressed."):
        decoder = pixels.get_decoder(syntax)
    if not decoder.is_available:
        raise UsageError(f"{file} is compressed, and its decoder is missing. {_ADD_DECODERS}")


def _check_compressed_frame(file: File, dataset: Dataset) -> None:
    """Refuse a second frame, and a JPEG that claims another size than the tags do."""
    frames = encaps.generate_frames(dataset.PixelData, number_of_frames=1)
    frame, *others = itertools.islice(frames, 2)
    if others:
        raise UsageError(f"{file} {_SEVERAL}")
    with contextlib.suppress(Image.UnidentifiedImageError):
        size = Image.open(io.BytesIO(frame), formats=("JPEG", "JPEG2000")).size
        if size != (dataset.Columns, dataset.Rows):
            raise UsageError(f"{file} {_DAMAGED}")
