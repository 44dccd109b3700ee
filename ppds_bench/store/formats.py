"""What each stored record holds, and the version of each format.

Records are JSON with `format: 8`, as are `journal.json`, the history's `history.json`, and the
`job.json` and `fit.json` of an unfinished job. Each ends in a checksum of itself, and lists those
of the files beside it. The `.npz` files open in NumPy without pickle.

In `samples.npz`, `x` is float32 in [0, 1], shaped (images, channels, height, width). `y` has each
image's place among the names in `classes`. For a table, `x` has each cell's number or its
category's place, and `samples.csv` is beside it.

The other formats are these:

- `work/*/checkpoint.pt` has format 2, and opens in `torch.load` with `weights_only`.
- An export's `export.json` has format 6.
- A schema file has format 4, and a saved winner and an experiment file have 3. All are YAML.
- The output of `ppds analyse --json`, a report's `.ppds-report.json`, an experiment's
  `.ppds-experiment-NAME.json` and the measurements in the repository's `results` have format 1.

A record of an earlier format is converted as it is read, and stays as it is on disk. One of format
1 gains `older_code: true`, and reports keep it in a row of its own. A run whose `xgboost` was
ppds's imitation of that library gains `own_trees: true`. A file from a newer version is refused.
`tests/fixtures` has a small example of each format, which the tests keep opening.
"""

from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

from pydantic import Field
from typing_extensions import TypedDict

from ppds_bench.core import Json
from ppds_bench.core.facts import SplitScheme

FORMAT = 8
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
    split_as_small: NotRequired[bool]
    """For a table that lies on disk: its rows were split by the hashes that a small one's have."""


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
    """A run's `record.json`, which `ppds run --json` also prints.

    - `format`, `id`: 7, and the run's key in the store.
    - `method`, `dataset`, `profile`, `augment`: names.
    - `scenario`: its name, or null for a custom `eps`, `delta` or `fraction`.
    - `privacy`: the receipt. It has `guarantee`; `epsilon` as spent and `delta`, or null;
      `nominal_epsilon`; `neighbours`; `caveat`; `noise`; `releases`; `unit`, which is `record` or
      that of `data.unit`; `public`, any facts that were read without noise; and `pretrained`, any
      public data.
    - `accuracy`: each classifier's, as a fraction of the test set. `failures` has the reason for
      each one that failed, and `mean_accuracy` is then null.
    - `cnn`: the chosen `rate`, and each rate's `selection_accuracy`, or null if it diverged.
    - `metrics`: each metric's number. `metric_details` has its `label`, `better`, `value` or
      `reason`, the real-against-real value `real`, `interval`, `cap`, `extractor`, `samples` and
      `parts`.
    - `metric_failures`, `metric_seconds`: why a metric's job failed, and the metrics' time.
    - `analyses`, `analysis_models`: the results of declared analyses, and each one's model.
    - `samples`, `warnings`: the number of samples, and any signs of trouble, such as collapse.
    - `seconds`: those of `fit`, `sample`, and `score` summed over its jobs.
    - `settings`, `seeds`, `versions`: what was run, and with which libraries. JSON has no infinity,
      so `eps=inf` is the text `"inf"`.
    - `device`, `threads`, `processor`, `code_paths`: where it was fitted, and the code that the
      hardware chose for the `fit` and the `cnn`.
    - `stages`: the keys of its `fit` and `samples`.
    - `files`: `record`, `table_csv`, `table_markdown`, `picture`, `samples`, `generator`, the
      metrics' pictures, and `log` after a crash. A table has `samples_csv` and no `picture`.

    The printed object has these as well:

    - `tuned`: the saved winner that it used, or null.
    - `export_privacy`: on private data, what its export will claim. For a sweep's winner that is
      more than `privacy`.
    - `spent`, `total`, `left`, `total_delta`: on private data, the store's ε as used, as allowed,
      and the most for one more fit; and its δ. `ppds status` and `ppds budget` have them too.
    - `all_stores`: the same four for this data, with its `other_stores`, if there are any.
    - `reading`: from `ppds evaluate`, how the file was read.
    """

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
    """The record of a sweep of one method on one dataset at one budget.

    - `method`, `dataset`, `scenario`, `profile`, `augment`, `settings`: as in a run.
    - `protocol`: the `protocol.*` settings.
    - `trials`: for each setting, its `changes`, `screening`, `screening_mean`, `shortlisted`,
      `cnn`, `cnn_best`, `cnn_rate`, `score`, `failure`, `privacy` and `fit_seconds`.
    - `winner`: an index into `trials`, or null.
    - `runs`: the ids of the winner's finished repeats.
    - `superseded_runs`: those of a setting that won only while a better one had failed. Reports
      leave them out.
    - `failures`: each failed `job`, with its `error` and `log`, and the `changes`, `seed` and
      `repeat` that it ran with.

    `ppds sweep --json` prints `saved_winners` and `cells`. Each cell is such a record, with its
    `name`, and its runs as `results`. With `--dry-run` it prints `total`, `done`, `seconds_left`,
    `gigabytes` and `jobs`, each of which has `cell`, `job`, `state` and `seconds`.
    """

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
