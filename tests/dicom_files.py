"""Writes small DICOM files whose tags hold text that must never be published."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, encaps, uid

SECRET = "Zqxv"
SECRET_UID = "1.2.826.0.1.3680043.8.498.777666555"


def item(**tags):
    dataset = Dataset()
    for name, value in tags.items():
        setattr(dataset, name, value)
    return dataset


def table(values, first, bits):
    """A sequence that holds one lookup table."""
    entry = Dataset()
    entry.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(values), first, bits])
    entry.add_new("LUTData", "OW", np.asarray(values, "<u2").tobytes())
    return [entry]


def save(path, values, syntax=uid.ExplicitVRLittleEndian, frames=None, without=(), **tags):
    """Save the values, or else these compressed frames under a header that suits the values."""
    colour, bits = values.ndim == 3, 8 * values.itemsize
    order = "<" if syntax != uid.ExplicitVRBigEndian else ">"
    usual = {
        "SOPClassUID": uid.SecondaryCaptureImageStorage,
        "SOPInstanceUID": SECRET_UID,
        "PatientID": f"{SECRET}-id",
        "PatientName": f"{SECRET}^Name",
        "InstitutionName": f"{SECRET} Hospital",
        "Rows": values.shape[0],
        "Columns": values.shape[1],
        "SamplesPerPixel": 3 if colour else 1,
        "PlanarConfiguration": 0,
        "PhotometricInterpretation": "RGB" if colour else "MONOCHROME2",
        "BitsAllocated": bits,
        "BitsStored": bits,
        "PixelRepresentation": int(values.dtype.kind == "i"),
        "PixelData": values.astype(values.dtype.newbyteorder(order)).tobytes(),
    }
    dataset = item(**{k: v for k, v in (usual | tags).items() if k not in without})
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    if frames:
        dataset.PixelData = encaps.encapsulate(frames)
    elif syntax == uid.RLELossless:
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.compress(syntax)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path
