"""Read Slurm's queue, and tell its temporary refusals from its lasting ones."""

import getpass
import re
import subprocess
from typing import NamedTuple

_LASTING_REFUSAL = re.compile(
    r"invalid|not available|not permitted|permission denied|not be satisfied|unrecognized|"
    r"No partition|PerJob|PerNode|QOSMin",
    re.IGNORECASE,
)
_NEVER_STARTS = re.compile(
    r"PartitionTimeLimit|PartitionConfig|BadConstraints|InvalidQOS|NotAllowed|PerJob|PerNode|"
    r"QOSMin|MaxMemPerLimit|NeverSatisfied|JobHoldMaxRequeue|launch.failed.requeued.held"
)
"""Not PartitionNodeLimit, which drained nodes also cause, nor InvalidAccount, which can pass."""
_USUAL_WAIT = re.compile(r"None|Priority|Resources|BeginTime|Cleaning|Prolog|Nodes required")
_ENDED = "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT"


class Entry(NamedTuple):
    state: str
    reason: str

    @property
    def ended(self) -> bool:
        return self.state in _ENDED.split()

    @property
    def never_starts(self) -> bool:
        return self.state == "PENDING" and bool(_NEVER_STARTS.search(self.reason))

    @property
    def held_up(self) -> bool:
        """Whether the job waits for more than its turn, though it may yet start."""
        return self.state == "PENDING" and not _USUAL_WAIT.match(self.reason)


def read() -> dict[str, Entry] | None:
    """The user's ppds jobs by id, with those that have just ended. None if Slurm does not answer.

    submitit would ask sacct, which needs an accounting database; squeue does not.
    """
    options = "--noheader --all --states=all --name=ppds --format=%i|%T|%r"
    command = ["squeue", *options.split(), f"--user={getpass.getuser()}"]
    queue = subprocess.run(command, capture_output=True, text=True, check=False)
    rows = (line.strip().split("|", 2) for line in queue.stdout.splitlines() if "|" in line)
    return None if queue.returncode else {job: Entry(*rest) for job, *rest in rows}


def is_permanent_refusal(refusal: str) -> bool:
    """Whether sbatch refused the request itself. A full queue or a busy controller passes."""
    return bool(_LASTING_REFUSAL.search(refusal))
