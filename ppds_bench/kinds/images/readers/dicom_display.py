"""Turns a DICOM file's stored values into the picture that its own tags describe.

Grey values go through the modality LUT, and MONOCHROME1 is inverted. Black and white are the ends
of the first VOI LUT or window, or else `data.range` in rescaled units. For RGB, YBR and palette
files they follow from the bit depth.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, pixels

from ppds_bench.kinds.images.readers.pictures import SCALED_WHITE, Picture

SAMPLES = {
    **dict.fromkeys(("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR"), 1),
    **dict.fromkeys(("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT"), 3),
}
"""The photometric interpretations that can be read, and their samples per pixel."""

_BLOCK = 2**22
"""Pixels converted at once. pydicom makes several copies of them in double precision."""
_TRANSFORM_TAGS = (
    *("ModalityLUTSequence", "RescaleSlope", "RescaleIntercept"),
    *("VOILUTSequence", "WindowCenter", "WindowWidth", "VOILUTFunction"),
)


def picture(stored: NDArray[Any], dataset: Dataset) -> Picture:
    if stored.ndim == 3:
        return _by_depth(stored.transpose(2, 0, 1), dataset.BitsStored)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return _from_palette(stored, dataset)
    negative = dataset.PhotometricInterpretation == "MONOCHROME1"
    transforms = _transforms(dataset)
    blocks = np.array_split(stored, min(stored.size // _BLOCK + 1, len(stored)))
    rescaled = (_rescaled(block, transforms) for block in blocks)
    if _has_window(transforms):
        values = np.concatenate([_windowed(block, transforms) for block in rescaled])
        return Picture(values[None], negative, scaled=True)
    values = np.concatenate(list(rescaled))[None]
    if values.dtype == np.uint8:
        return _by_depth(values, dataset.BitsStored)._replace(negative=negative)
    return Picture(values, negative)


def _by_depth(values: NDArray[Any], bits: int) -> Picture:
    """The picture whose white is the highest value of this many bits."""
    if bits == 8 and values.dtype == np.uint8:
        return Picture(values)
    return Picture(_scaled(values, 2**bits - 1), scaled=True)


def _scaled(values: NDArray[Any], white: int) -> NDArray[np.uint16]:
    if not 0 <= values.min() <= values.max() <= white:  # NaN fails this too.
        raise ValueError("The values exceed their stated depth.")
    return np.rint(values * (SCALED_WHITE / white)).astype(np.uint16)


def _from_palette(stored: NDArray[Any], dataset: Dataset) -> Picture:
    entries, _, bits = dataset.RedPaletteColorLookupTableDescriptor
    colours = pixels.apply_color_lut(stored, dataset)[..., :3]
    if colours.itemsize == 1 and not 0 < entries <= 256:
        raise ValueError("pydicom looks up only 256 entries of one byte.")
    if colours.itemsize == 2 and not dataset.file_meta.TransferSyntaxUID.is_little_endian:
        raise ValueError("pydicom reads a palette's entries as little-endian.")
    return _by_depth(colours.transpose(2, 0, 1), bits)


def _transforms(dataset: Dataset) -> Dataset:
    """The tags of the rescaling and the window. Enhanced files keep them in functional groups."""
    sources = [dataset]
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in dataset.get(groups) or ():
            sources += group.get("PixelValueTransformationSequence") or ()
            sources += group.get("FrameVOILUTSequence") or ()
    found = Dataset()
    found.file_meta = dataset.file_meta
    found.RescaleSlope, found.RescaleIntercept = 1, 0
    for source in sources:
        for tag in _TRANSFORM_TAGS:
            if tag in source and not source[tag].is_empty:
                found[tag] = source[tag]
    return found


def _rescaled(stored: NDArray[Any], transforms: Dataset) -> NDArray[Any]:
    """The values in the modality's units. The tags alone decide whether they are integers."""
    if "ModalityLUTSequence" in transforms:
        return pixels.apply_modality_lut(stored.astype(np.int64), transforms).astype(np.int32)
    slope, intercept = float(transforms.RescaleSlope), float(transforms.RescaleIntercept)
    if stored.dtype == np.uint8 and (slope, intercept) == (1, 0):
        return stored
    values = pixels.apply_modality_lut(stored, transforms)
    if stored.dtype.kind == "f" or not (slope.is_integer() and intercept.is_integer()):
        return values.astype(np.float32)
    return values.astype(np.int32 if np.abs(values).max() < 2**31 else np.int64)


def _has_window(transforms: Dataset) -> bool:
    """Whether there is a VOI LUT or a window. Some scanners write a width of 0 for none."""
    width = np.ravel(transforms.get("WindowWidth", 0))[0]
    return "VOILUTSequence" in transforms or ("WindowCenter" in transforms and bool(width))


def _windowed(values: NDArray[Any], transforms: Dataset) -> NDArray[np.uint16]:
    """The values through the first VOI LUT, or else the first window, up to `SCALED_WHITE`."""
    # pydicom's output spans the depth that the tags state, so it is given tags of 16 bits.
    window = Dataset()
    window.file_meta, window.PhotometricInterpretation = transforms.file_meta, "MONOCHROME2"
    window.BitsStored, window.PixelRepresentation = 16, 0
    if "VOILUTSequence" not in transforms:
        for tag in ("WindowCenter", "WindowWidth", "VOILUTFunction"):
            if tag in transforms:
                window[tag] = transforms[tag]
        return _scaled(np.rint(pixels.apply_voi_lut(values, window)), SCALED_WHITE)
    given, table = transforms.VOILUTSequence[0], Dataset()
    entries, first, bits = given.LUTDescriptor
    table.LUTDescriptor, table["LUTData"] = [entries, 0, 16], given["LUTData"]
    window.VOILUTSequence = [table]
    places = np.rint(values.astype(np.float64) - first).clip(0, (entries or 2**16) - 1)
    return _scaled(pixels.apply_voi_lut(places.astype(np.uint16), window), 2**bits - 1)
