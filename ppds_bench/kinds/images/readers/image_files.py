"""Recognises image files, and passes each to the decoder of its format."""

from pathlib import Path
from types import ModuleType

from ppds_bench.core import UsageError, extras
from ppds_bench.kinds.images.readers import pictures
from ppds_bench.kinds.images.readers.pictures import File, Picture

DICOM_SUFFIXES = (".dcm", ".dicom")
SUFFIXES = (*pictures.SUFFIXES, *DICOM_SUFFIXES)
DICOM_INDEX = "dicomdir"
"""The name, in lower case, of the file that lists what a disc holds."""

_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")
"""How a DICOM file begins if it lacks the usual preamble."""


def is_image(file: Path) -> bool:
    """Whether the file has an image's suffix, or is DICOM, which often has no suffix."""
    name = file.name.lower()
    return name.endswith(SUFFIXES) or (name != DICOM_INDEX and is_dicom(file))


def is_dicom(file: File) -> bool:
    """Whether the file begins as DICOM does. Another format's suffix rules that out."""
    name = str(file).lower()
    try:
        if name.endswith(pictures.SUFFIXES) or not pictures.size_of(file):
            return False
        with pictures.open_bytes(file) as stream:
            start = stream.read(132)
    except OSError:
        return False  # `pictures.decode` reports it.
    return start[128:] == b"DICM" or (name.endswith(DICOM_SUFFIXES) and start[:2] in _FIRST_GROUPS)


def decode(file: File) -> Picture:
    return _dicom_reader(file).decode(file) if is_dicom(file) else pictures.decode(file)


def asks_for_patient_id(unit: str | None) -> bool:
    return (unit or "").lower() == "patientid"


def patient_id(file: Path) -> str:
    """The file's PatientID tag. A file without one is refused."""
    if not is_dicom(file):
        raise UsageError(
            f"{file} is not a readable DICOM file, so it has no PatientID. Remove it, or list the "
            "files in a CSV with a column of people, and name that column in data.unit."
        )
    return _dicom_reader(file).patient_id(file)


def _dicom_reader(file: File) -> ModuleType:
    extras.imported("pydicom", "dicom", f"{file} is DICOM, which")
    from ppds_bench.kinds.images.readers import dicom

    return dicom
