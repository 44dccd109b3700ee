"""The handle that a method gets in place of records. Only noised results come out of it."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ppds_bench.core import PrivacyError, Records, Schema, devices
from ppds_bench.core.records import SampledRecords
from ppds_bench.privacy import clipping, people
from ppds_bench.privacy.accounting import can_share_one_draw
from ppds_bench.privacy.clipping import Encoded, Term, clip_rows
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.critics import Critic, CriticBank
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import REACH
from ppds_bench.privacy.precision import full_precision
from ppds_bench.privacy.record_queries import RecordQueries

_CHUNK_VALUES = 2**21
_PEOPLE_CHUNK, _TRANSFORM_CHUNK = 512, 256
_REACH_MARGIN = 1.2
"""A person is clipped to this multiple of the mean length, so that most stay whole."""


class PrivateData(CountingHandle):
    """A method's only access to private records: each answer is a DP mechanism's.

    Functions of one record are mapped over records with `torch.vmap`, so they cannot mix
    records, branch on them or draw random numbers. No function passed here may keep what it sees.

    Where the schema gives codes, as a table's does, they see each record's codes.

    With `data.unit`, the same calls protect people, and `schema.size` counts them.
    """

    def __init__(self, records: Records, schema: Schema, ledger: Ledger) -> None:
        if isinstance(records, SampledRecords) and not ledger.budget.plan.raw_access:
            raise PrivacyError("Records that do not fit into memory can only be counted.")
        super().__init__(records, schema, ledger)
        if schema.ONLY_VIEWS:
            # Each line would count as a unit, so the mechanisms on tensors get none of them.
            records = Records(records.x[:0])
        self._values = x = records.x
        if self._coded:
            x = self._coded.codes.T.astype(np.int64, order="C")
        self._x, self._y = ledger.stream.to_device(x), ledger.stream.to_device(records.y)
        self._by_class = [np.flatnonzero(records.y == label) for label in range(schema.n_classes)]
        self._people = None if records.person is None else people.People(records.person, records.y)
        self._pools: dict[int | None, people.Pool] = {}
        self._deviations: dict[str, float] = {}
        self._banks: dict[str, CriticBank] = {}
        self._saved_banks: dict[str, dict[str, Any]] = {}

    @torch.no_grad()
    @full_precision()
    def _mapped(self, function: Callable[[Tensor], Tensor], at_once: int) -> Tensor:
        blank = function(self._x.new_zeros(self._x.shape[1:]))
        mapped = blank.new_empty(len(self._x), *blank.shape)
        for start in range(0, len(mapped), at_once):
            span = slice(start, start + at_once)
            # A copy has the same alignment in memory, wherever its records stood.
            mapped[span] = torch.vmap(function)(self._x[span].clone())
        return mapped

    @contextlib.contextmanager
    def transformed(
        self, function: Callable[[Tensor], Tensor], *, alone: bool = False
    ) -> Iterator[None]:
        """Within this, each record is `function` of itself. It is free: no answer is given.

        Costly features are then computed once, and not again for each release.

        With `alone`, each record has a batch of its own. A function in half precision needs that:
        its rounding is coarse, and could depend on a record's place among the others.

        The features of a nearest-neighbour vote need `alone` too. If a frozen backbone comes before
        all the trained weights, make it this function, and pass only the head to `noised_gradient`.
        """
        before = self._x
        self._x = self._mapped(function, 1 if alone else _TRANSFORM_CHUNK)
        yield
        self._x = before

    @contextlib.contextmanager
    def converted(self, function: Callable[[NDArray[Any]], Tensor]) -> Iterator[None]:
        """Like `transformed`, for a function that `torch.vmap` cannot map, such as a tokenizer.

        It is called on one record at a time. It must keep no state, and never fail.
        """
        before, records = self._x, self._x.cpu().numpy()
        public_stream = devices.random_state(before.device)
        with torch.no_grad():
            blank = function(np.zeros(records.shape[1:], records.dtype))
            mapped = blank.new_empty(len(records), *blank.shape)
            for place, record in enumerate(records):
                mapped[place] = function(record.copy())
        if not all(map(torch.equal, public_stream, devices.random_state(before.device))):
            raise PrivacyError("A conversion may not draw random numbers: their count would leak.")
        self._x = mapped.to(before.device)
        try:
            yield
        finally:
            self._x = before

    @torch.no_grad()
    @full_precision()
    def noised_sum(
        self,
        name: str,
        vector: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]],
        *,
        clip: float,
        groups: int,
        outer: bool = False,
        share: float | None = None,
    ) -> Tensor:
        """For each group, the noised sum of its records' vectors, or of their outer products.

        `vector(x, y)` gives one record's flat vector and its group. A release with a rate below 1
        reads a Poisson batch, and an adaptive one is charged a `share`.

        Sensitivity: a record adds one vector, clipped to C, to one group, so all groups together
        move by at most C. The outer product of that vector has Frobenius norm at most C².
        A person adds the mean of their records' terms, clipped as a whole to at most that bound.
        In a batch, a person has one record at most.

        A sampled sum reads a fresh batch for each use, and is priced like a gradient at that rate.
        The batch's size stays secret, so a mean must divide by a public or noised count.
        """
        release = self._ledger.planned(name, "sum", "adaptive")
        x, y, everyone = self._x, self._y, self._people
        if release.rate < 1:
            (x, y), everyone = self._poisson_batch(release.rate, None), None
        width = len(vector(self._x.new_zeros(self._x.shape[1:]), self._y.new_zeros(()))[0])
        shape = (width, width) if outer else (width,)
        # The extra group takes the records whose group is out of range, and is dropped.
        total = self._x.new_zeros(groups + 1, *shape, dtype=torch.float64)
        chunk = max(_CHUNK_VALUES // max(width, self.schema.features), 256)

        def parts() -> Iterator[tuple[Tensor, Tensor, slice]]:
            spans = (slice(start, start + chunk) for start in range(0, len(y), chunk))
            for span in everyone.spans(_PEOPLE_CHUNK) if everyone else spans:
                rows, group = torch.vmap(vector)(x[span], y[span])
                group = torch.where((group >= 0) & (group < groups), group, groups)
                yield clip_rows(rows.double(), clip), group, span

        bound = clip**2 if outer else clip
        if everyone and name + REACH in self._ledger.budget.multipliers:
            lengths = (people.norms(r, g, self._person(s), outer=outer) for r, g, s in parts())
            bound = self._reach(name + REACH, lengths, bound)
        for rows, group, span in parts():
            if everyone:
                rows = people.weighted(rows, group, self._person(span), bound, outer=outer)
            if outer:
                sizes = group.bincount(minlength=groups + 1).tolist()
                for part, members in zip(total, rows[group.argsort()].split(sizes), strict=True):
                    part += members.T @ members
            else:
                total.index_add_(0, group, rows)
        noised = self._ledger.release(release, total[:groups], bound, share=share)
        multiplier = self._ledger.budget.multipliers[name] / math.sqrt(share or 1)
        self._deviations[name] = multiplier * bound
        return noised.float()

    def deviation(self, name: str) -> float:
        """The deviation of the noise on each entry of the latest `noised_sum` of this name.

        Ask after the sum. Where people are the unit, the noise depends on how long their vectors
        are.
        """
        return self._deviations[name]

    def _person(self, span: slice) -> Tensor:
        assert self._people
        index = self._people.index[span]
        return self._ledger.stream.to_device(index - index[0])

    def _reach(self, name: str, lengths: Iterator[Tensor], bound: float) -> float:
        """A noised mean of the people's lengths, each at most `bound`, with room to spare."""
        total = self._x.new_zeros(1, dtype=torch.float64)
        for part in lengths:
            total += part.clamp(max=bound).sum()
        noised = float(self._ledger.release(self._ledger.planned(name, "sum"), total, bound))
        noise = self._ledger.budget.multipliers[name] * bound
        if not noise:
            return bound
        return min((_REACH_MARGIN * max(noised, 0) + noise) / self.schema.size, bound)

    @full_precision()
    def noised_gradient(
        self,
        name: str,
        network: nn.Module,
        encode: Callable[..., Encoded],
        loss: Callable[..., Tensor],
        *,
        clip: float,
        label: int | None = None,
        public: Sequence[Term] = (),
        by_tensor: bool = False,
        normals: int = 0,
        draws: int = 1,
        trained_only: bool = False,
    ) -> Tensor:
        """The noised sum of clipped per-example gradients on a Poisson batch, as a flat vector.

        The vector follows the order of `network.parameters()`. The weights must be float32 or
        wider, since half precision rounds past the bound. Dropout works, and large batches are
        split into chunks for you.

        - `encode(x, y)` gives one record's network input, and `loss(output)` gives its loss.
          `encode` may instead give a tuple: the network's inputs, then a target for
          `loss(output, target)`.
        - `clip` is the norm C to which each gradient is clipped. With `by_tensor`, each of the k
          tensors is clipped to C/√k, which keeps the whole within C.
        - With `label`, only that class is read.
        - The `public` rows, such as fakes, are clipped alike and join the sum in the same pass.
        - With `normals`, `encode` has a third argument, of so many secret standard normals. A
          record's loss is the mean over its `draws` of them, as a diffusion model needs.
        - A frozen weight's gradient is 0. With `trained_only`, it is left out of the vector.

        Sensitivity: a record in the batch adds its own gradient, clipped as a whole to C, and
        changes no other. The batch's size stays here, and an empty batch is noised like any other.
        The `public` rows, their number and their weight must not depend on the batch.

        No network can mix records: a stack of linear layers gets its norms from one backward pass,
        and any other sees each record as a batch of its own, as `layers` explains. Opacus checks
        the layers. A record's draws are averaged before it is clipped. A gradient that is not
        finite counts as zero, with `by_tensor` tensor by tensor.

        A random loss draws from the secret stream, since the number of public draws would show the
        batch's size. Dropout uses PyTorch's generator, whose whole state is filled from that stream
        (64 bits on a GPU). Classes share no record, so a per-class release is charged as its
        most-used class.
        """
        release = self._ledger.planned(name, "gradient")
        x, y = self._poisson_batch(release.rate, label)
        if draws < 1:
            raise PrivacyError("A record needs at least one draw.")
        with torch.no_grad():
            inputs = torch.vmap(encode)(x, y) if len(y) and not normals else x
        if isinstance(inputs, Tensor) and not normals and draws == 1:
            terms = [Term(inputs, loss), *public]
            exact = clipping.clipped_gradient(network, terms, clip, by_tensor, self._seed)
        else:
            exact = clipping.clipped_gradient(network, public, clip, by_tensor, self._seed)
            with devices.secretly_seeded(self._seed(), x.device):
                for drawn in self._drawn(
                    x, y, encode, normals, draws, clipping.chunk_of(network, draws)
                ):
                    exact += clipping.clipped_draws(network, drawn, loss, clip, by_tensor)
        noised = self._ledger.release(release, exact, clip, label=label)
        return noised if trained_only else _with_frozen(network, noised)

    def _seed(self) -> int:
        return int.from_bytes(self._ledger.stream.integers(2**63, (2,)).tobytes())

    def _drawn(
        self,
        x: Tensor,
        y: Tensor,
        encode: Callable[..., Encoded],
        normals: int,
        draws: int,
        chunk: int,
    ) -> Iterator[Encoded]:
        """The batch in chunks, each record encoded once for each draw."""

        def once(record: Tensor, label: Tensor, values: Tensor) -> Encoded:
            return encode(record, label, values) if normals else encode(record, label)

        for start in range(0, len(y), chunk):
            part = x[start : start + chunk], y[start : start + chunk]
            values = self._ledger.stream.normals((len(part[1]), draws, normals))
            with torch.no_grad():
                drawn = torch.vmap(torch.vmap(once, (None, None, 0)))(*part, values)
            yield drawn

    @torch.no_grad()
    @full_precision()
    def noised_feedback(
        self,
        name: str,
        images: Tensor,
        feedback: Callable[[Tensor, Tensor], Tensor],
        *,
        clip: float,
        batches: tuple[int, int] | None = None,
    ) -> Tensor:
        """`feedback(x, y)` of a whole Poisson batch, shaped like `images`, clipped and noised.

        Sensitivity: one record may change every entry, but the block is clipped as a whole to C,
        and two points in a ball of radius C are at most 2C apart. An empty batch gives zero.

        Sampling: fix the batch B of the other records, and let q be the rate. The answer is N(f(B))
        without the record, and (1 − q) N(f(B)) + q N(f(B + record)) with it. That is a
        Poisson-subsampled Gaussian pair for each B, and a mixture over B is no worse, because the
        hockey-stick divergence is jointly convex.

        With `batches` = (k, m), it is the sum of k such answers, and is charged k uses. Each has a
        Poisson batch of its own, cut or repeated to m records, so no batch's size reaches another's
        answer. If `can_share_one_draw`, the k noises are one draw, of √k times the deviation.

        `feedback` sees the batch, so it must keep no state. Only the replay test checks that.
        """
        release = self._ledger.planned(name, "batch_feedback")
        public_stream = devices.random_state(self._x.device)
        if batches:
            blocks = self._feedback_of_many(release.rate, feedback, images, *batches)
        else:
            x, y = self._poisson_batch(release.rate, None)
            blocks = (feedback(x, y) if len(y) else torch.zeros_like(images))[None]
        if not all(map(torch.equal, public_stream, devices.random_state(self._x.device))):
            raise PrivacyError("Feedback may not draw random numbers: their count leaks the batch.")
        uses = batches[0] if batches else 1
        exact = clip_rows(blocks.reshape(uses, -1), clip)
        if uses > 1 and not can_share_one_draw(
            uses, release.rate, self._ledger.budget.multipliers[name]
        ):
            return self._ledger.release(release, exact, 2 * clip, uses=uses).sum(0).view_as(images)
        total = exact.sum(0).view_as(images)
        return self._ledger.release(release, total, 2 * clip * math.sqrt(uses), uses=uses)

    def _feedback_of_many(
        self,
        rate: float,
        feedback: Callable[[Tensor, Tensor], Tensor],
        images: Tensor,
        count: int,
        size: int,
    ) -> Tensor:
        if count < 1 or size < 1:
            raise PrivacyError("Feedback needs at least one batch, of at least one record.")
        drawn = [self._poisson_rows(rate, None) for _ in range(count)]
        rows = np.concatenate([_evenly(batch, size) for batch in drawn])
        if len(self._y):
            index = self._ledger.stream.to_device(rows)
            x, y = self._x.index_select(0, index), self._y.index_select(0, index)
        else:
            x, y = self._x.new_zeros(len(rows), *self._x.shape[1:]), self._y.new_zeros(len(rows))
        blocks = torch.vmap(feedback)(x.unflatten(0, (count, size)), y.view(count, size))
        # An empty batch has read the first record in its place, and nothing of that is kept.
        filled = self._ledger.stream.to_device(np.array([len(batch) > 0 for batch in drawn]))
        return torch.where(filled[:, None], blocks.reshape(count, images.numel()), 0.0)

    def critics(
        self, name: str, critic: Critic, *, group_size: int, adam: dict[str, Any]
    ) -> CriticBank:
        """One secret critic for each shard of the release, trained by Adam in groups.

        Write the `critic` as functions of its `Weights`, which are a dictionary of tensors.
        """
        release = self._ledger.planned(name, "shard_feedback", "shard_vote")
        if name in self._banks:
            raise PrivacyError(f"Release {name!r} already has its critics.")
        stream = self._ledger.stream.state_dict()
        bank = CriticBank(
            self._ledger,
            release,
            self._x,
            self._y,
            critic,
            group_size=group_size,
            adam=adam,
            person=self._people.index if self._people else None,
        )
        if name in self._saved_banks:
            bank._restore(self._saved_banks.pop(name))
            self._ledger.stream.load_state_dict(stream)
        self._banks[name] = bank
        return bank

    def record_queries(
        self, name: str, features: Callable[[Tensor], Tensor] | None = None
    ) -> RecordQueries:
        """A method's own questions about the records' `features`, under an `adaptive` release.

        Each record's are computed once, and in a batch of its own. In a larger batch their rounding
        could depend on the other records, and the least change can move a vote.
        """
        x = self._mapped(features, 1) if features else self._x
        return RecordQueries(self._ledger, name, x, self._y, self._records.person)

    def raw(self) -> tuple[Tensor, Tensor]:
        """The records themselves, for a plan that has given up its guarantee."""
        if not self.budget.plan.raw_access:
            raise PrivacyError("Raw records are only for a plan that declares raw_access.")
        if self._coded:
            return self._ledger.stream.to_device(self._values), self._y
        return self._x, self._y

    def _poisson_batch(self, rate: float, label: int | None) -> tuple[Tensor, Tensor]:
        rows = self._ledger.stream.to_device(self._poisson_rows(rate, label))
        return self._x.index_select(0, rows), self._y.index_select(0, rows)

    def _poisson_rows(self, rate: float, label: int | None) -> NDArray[np.int64]:
        stream = self._ledger.stream
        if label is not None and not 0 <= label < self.schema.n_classes:
            raise PrivacyError(f"There is no class {label}.")
        if self._people:
            if label not in self._pools:
                everyone = self._people.everyone
                self._pools[label] = everyone if label is None else self._people.of_class(label)
            return self._pools[label].batch(stream, rate)
        if label is None:
            return stream.poisson_indices(len(self._y), rate)
        members = self._by_class[label]
        return members[stream.poisson_indices(len(members), rate)]


def _with_frozen(network: nn.Module, gradient: Tensor) -> Tensor:
    weights = list(network.parameters())
    if all(weight.requires_grad for weight in weights):
        return gradient
    parts = iter(gradient.split([weight.numel() for weight in weights if weight.requires_grad]))
    return torch.cat([next(parts) if w.requires_grad else w.new_zeros(w.numel()) for w in weights])


def _evenly(batch: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """`size` of a batch's rows, evenly spaced."""
    places = (2 * np.arange(size) + 1) * len(batch) // (2 * size)
    return np.sort(batch)[places] if len(batch) else places


def secret_state(data: PrivateData) -> dict[str, Any]:
    """All that a checkpoint needs of the handle. It is as sensitive as the records."""
    banks = {name: bank._state() for name, bank in data._banks.items()}
    return {"ledger": data._ledger.state_dict(), "banks": banks}


def restore_secret_state(data: PrivateData, state: dict[str, Any]) -> None:
    data._ledger.load_state_dict(state["ledger"])
    data._saved_banks = state["banks"]
