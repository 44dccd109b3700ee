"""What each stored record holds. docs/store.md explains the fields."""

from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

from pydantic import Field
from typing_extensions import TypedDict

from ppds_bench.core import Json
from ppds_bench.core.facts import SplitScheme

FORMAT = 7
"""Raise it, add a step to migrations.py and keep a fixture whenever a record changes its shape."""
T = TypeVar("T")
Epsilon = float | Literal["inf"]


class _Versioned(TypedDict):
    format: int
    older_code: NotRequired[bool]
    """Set on a record of format 1, whose noise and readers were other than today's."""


class _Stored(_Versioned):
    id: str


class Receipt(TypedDict):
    guarantee: Literal["dp", "claimed", "none", "non_private"]
    epsilon: float | None
    nominal_epsilon: float | None
    delta: float | None
    neighbours: str | None
    caveat: str | None
    releases: list[Json]
    noise: str | None
    unit: str
    public: NotRequired[list[str]]
    """What was read from private records without noise."""
    pretrained: NotRequired[dict[str, str]]
    """The `source` of public data that the fit built on, and a hash of its `weights`."""


class NamedMethod(TypedDict):
    name: str
    version: int
    settings: Json


class NamedSchema(TypedDict):
    """A kind of data adds its own fields, such as a `table`."""

    shape: list[int]
    classes: list[str]
    size: int


class FitInputs(TypedDict):
    version: int
    method: NamedMethod
    schema: NamedSchema | None
    """None on private data, where the fit learns it."""
    declared: Json | None
    seed: int
    eps: Epsilon
    delta: float
    data: str
    noise: Literal["seeded", "entropy"]
    class_shares: bool
    levels: NotRequired[bool]
    multiplier: NotRequired[float]
    """With noise=authors. `eps` is then the SoK's figure, and the receipt has the cost."""
    held_out: NotRequired[bool]
    """Under a keyed split, where `data` is of all the records: whether some are kept to test on."""
    facts_of: NotRequired[str]
    """The earlier fit whose facts it took."""


class Request(TypedDict):
    """The command that started a fit."""

    typed: Json
    profile: str
    code: str
    time: float


class StartedFit(_Versioned):
    kind: str
    inputs: FitInputs
    request: Request | None
    schema: NamedSchema
    settings: Json
    """The method's, as they were for that schema."""
    facts: Json | None
    """The facts of a user's data. A fit of format 1 has none."""
    learning: list[Json]
    """The releases that the facts came from."""
    problem: NotRequired[str | None]
    split: SplitScheme
    """Which private units it was trained on."""
    fault: str | None
    """A fault of the code that made it. Such a fit is used only if the user names it."""


class StoredFit(StartedFit):
    id: str
    digest: str
    privacy: Receipt
    spending: NotRequired[str]
    seconds: float
    device: str
    threads: int
    processor: str | None
    code_paths: dict[str, str]
    """The code that the hardware chose, by the stage or scorer that ran it."""
    versions: dict[str, str]


class StoredSamples(_Stored):
    inputs: Json
    digest: str
    class_counts: list[int]
    warnings: list[str]
    seconds: float


class StoredScore(_Stored):
    """A scorer's result: `accuracy` and `classes`, each by split, or else a `failure`."""

    accuracy: NotRequired[dict[str, float]]
    classes: NotRequired[dict[str, Json]]
    errors: NotRequired[dict[str, Json]]
    """In place of those two, where the target is a number."""
    right: NotRequired[str]
    """For a private sweep's choice: a bit for each record, in hexadecimal."""
    failure: NotRequired[str]
    seconds: float


class StoredValue(TypedDict):
    metric: str
    label: str
    better: Literal["higher", "lower"]
    value: float | None
    real: float | None
    reason: str | None
    interval: list[float] | None
    cap: float | None
    extractor: Json | None
    samples: int | None
    parts: Json | None


class StoredMetric(_Stored):
    values: dict[str, StoredValue]
    pictures: dict[str, str]
    warnings: list[str]
    seconds: float


class StoredExtractor(_Stored):
    digest: str


class StoredFeatures(_Stored):
    inputs: Json


class _MethodSettings(NamedMethod):
    real_data: bool
    outside: bool


class _DatasetSettings(NamedSchema):
    name: str
    digest: str | None
    private: bool


class Settings(TypedDict):
    """The settings that readers rely on. A record has all the others as well."""

    kind: str
    method: _MethodSettings
    dataset: _DatasetSettings
    eps: Epsilon
    delta: float
    fraction: float
    noise: Literal["calibrated", "authors"]
    seed: int
    repeat: int
    warp_strength: float
    balanced: bool
    after_sweep: bool
    optimistic: bool
    classifiers: list[str]
    evaluation: Json


class RunHeader(_Stored):
    """The fields that the records of a run and of a sweep share."""

    method: str
    dataset: str
    scenario: str | None
    profile: str
    augment: str
    settings: Settings


class StoredRun(RunHeader):
    privacy: Receipt
    accuracy: dict[str, float]
    failures: dict[str, str]
    mean_accuracy: float | None
    cnn: Json
    metrics: dict[str, float]
    metric_details: dict[str, StoredValue]
    metric_failures: dict[str, str]
    metric_seconds: float | None
    analyses: dict[str, dict[str, Json]]
    """By analysis and term: the `estimate`, `low` and `high`, and the same of the `real` rows."""
    analysis_models: dict[str, str]
    samples: int
    warnings: list[str]
    seconds: dict[str, float]
    device: str | None
    threads: int | None
    processor: str | None
    code_paths: dict[str, str]
    own_trees: NotRequired[bool]
    """Before format 3, the fast backend's `xgboost` was ppds's imitation of that library."""
    stages: dict[Literal["fit", "samples"], str | None]
    files: dict[str, str]


class _Trial(TypedDict):
    changes: Json
    screening: dict[str, float | None]
    shortlisted: bool
    cnn: dict[str, float | None]
    failure: str | None
    privacy: Receipt | None
    fit_seconds: float | None


class _Failure(TypedDict):
    job: str
    error: str
    log: str | None


class StoredSweep(RunHeader):
    protocol: Json
    trials: list[_Trial]
    winner: int | None
    runs: list[str]
    superseded_runs: list[str]
    failures: list[_Failure]


class StoredAudit(_Stored):
    method: str
    dataset: str
    profile: str
    guarantee: str
    epsilon_claimed: Epsilon | None
    delta: float | None
    epsilon_lower: float
    epsilon_ceiling: float
    confidence: float
    verdict: str
    games: list[Json]
    warnings: list[str]
    seconds: float
    inputs: Json


class StoredSpending(_Stored):
    label: str
    method: str
    eps: Epsilon
    """As it was asked for. `epsilon` is 0 for a method that reads no record."""
    guarantee: Literal["dp", "none", "non_private"]
    epsilon: Annotated[float, Field(ge=0)] | Literal["inf"]
    delta: Annotated[float, Field(ge=0)]
    attacked: bool
    code: str | None
    """A hash of ppds and of the files that gave the fit's defaults."""
    number: int | None
    job: str | None
    """The key of its fit or choice."""
    unit: str
    exportable: bool
    mu: float | None
    slack: float | None
    """These two are its cost, where it can join a total."""
    total: int | None
    """The place in the journal of the total that admitted it."""
    batch: str | None
    """Shared by a sweep's fits and its choice, if they were admitted together."""
    content: str | None
    """A hash of the rows or images, by which other stores know them. None if it is not known."""
    chooses: list[str]
    """For a sweep's choice, the entries of its candidates."""
    after_sweep: bool


class Total(TypedDict):
    epsilon: float
    """For all fits so far and to come: it includes the totals before it."""
    delta: float


class Journal(_Versioned):
    secret: str
    entries: list[str]
    closed: list[str]
    """The entries that have given their result."""
    totals: list[Total]


class History(_Versioned):
    """What one content has cost, in all the user's stores."""

    entries: list[StoredSpending]
    stores: dict[str, str]
    """The path of each entry's store, by the entry's id."""
    totals: list[Total]
    total_set_by: str
    """The id of the store in which the latest total was set."""
    uncovered: float
    """The ε of entries that were not admitted under those totals, and are not in `entries`."""


class StoredChoice(_Stored):
    scores: list[float | None]
    """Each candidate's, with noise."""
    spending: str


class StoredJob(_Versioned):
    stage: str
    label: str
    error: str | None


class Stage(str, Generic[T]):
    """The name of a folder of records of one type."""


FITS = Stage[StoredFit]("fits")
SAMPLES = Stage[StoredSamples]("samples")
SCORES = Stage[StoredScore]("scores")
METRICS = Stage[StoredMetric]("metrics")
EXTRACTORS = Stage[StoredExtractor]("extractors")
FEATURES = Stage[StoredFeatures]("features")
RUNS = Stage[StoredRun]("runs")
SWEEPS = Stage[StoredSweep]("sweeps")
AUDITS = Stage[StoredAudit]("audits")
SPENDING = Stage[StoredSpending]("spending")
CHOICES = Stage[StoredChoice]("choices")
JOURNAL = Stage[Journal]("journal.json")
"""A file of the store itself."""
HISTORY = Stage[History]("history.json")
"""A file in the user's data folder."""
JOB = Stage[StoredJob]("job.json")
STARTED = Stage[StartedFit]("fit.json")
CHECKPOINT = "checkpoint.pt"
"""These three are files of a job's work folder."""

TYPES: dict[str, Any] = {
    FITS: StoredFit,
    SAMPLES: StoredSamples,
    SCORES: StoredScore,
    METRICS: StoredMetric,
    EXTRACTORS: StoredExtractor,
    FEATURES: StoredFeatures,
    RUNS: StoredRun,
    SWEEPS: StoredSweep,
    AUDITS: StoredAudit,
    SPENDING: StoredSpending,
    CHOICES: StoredChoice,
    JOURNAL: Journal,
    HISTORY: History,
    JOB: StoredJob,
    STARTED: StartedFit,
}
