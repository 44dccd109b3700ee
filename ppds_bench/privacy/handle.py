"""The handle that a method gets in place of records. Only noised results come out of it."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.privacy import people
from ppds_bench.privacy.clipping import Loss, Term, clip_rows, clipped_gradient
from ppds_bench.privacy.critics import Critic, CriticBank
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget

_CHUNK_VALUES = 2**21
_PEOPLE_CHUNK = 512
_REACH_MARGIN = 1.2
"""A person is clipped to this multiple of the mean length, so that most stay whole."""


class PrivateData:
    """Functions of one record are mapped over records with `torch.vmap`, so they cannot mix
    records, branch on them or draw random numbers. No function passed here may keep what it sees.
    """

    def __init__(self, records: Records, schema: Schema, ledger: Ledger) -> None:
        self.schema = schema
        self._ledger = ledger
        self._x, self._y = ledger.stream.to_device(records.x), ledger.stream.to_device(records.y)
        self._by_class = [
            ledger.stream.to_device((records.y == label).nonzero()[0])
            for label in range(schema.n_classes)
        ]
        self._people = None if records.person is None else people.People(records.person, records.y)
        self._pools: dict[int | None, people.Pool] = {}
        self._deviations: dict[str, float] = {}
        self._banks: dict[str, CriticBank] = {}
        self._saved_banks: dict[str, dict[str, Any]] = {}

    @property
    def budget(self) -> Budget:
        """A copy, so that nothing a method does to it reaches the ledger."""
        return copy.deepcopy(self._ledger.budget)

    @torch.no_grad()
    def noised_sum(
        self,
        name: str,
        vector: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]],
        *,
        clip: float,
        groups: int,
        outer: bool = False,
    ) -> Tensor:
        """For each group, the noised sum of its records' vectors, or of their outer products.

        `vector(x, y)` gives one record's flat vector and its group.

        Sensitivity: a record adds one vector, clipped to C, to one group, so all groups together
        move by at most C. The outer product of that vector has Frobenius norm at most C².
        A person adds the mean of their records' terms, clipped as a whole to at most that bound.
        """
        release = self._ledger.planned(name, "sum")
        width = len(vector(self._x.new_zeros(self.schema.shape), self._y.new_zeros(()))[0])
        shape = (width, width) if outer else (width,)
        # The extra group takes the records whose group is out of range, and is dropped.
        total = self._x.new_zeros(groups + 1, *shape, dtype=torch.float64)
        chunk = max(_CHUNK_VALUES // max(width, self.schema.features), 256)

        def parts() -> Iterator[tuple[Tensor, Tensor, slice]]:
            spans = (slice(start, start + chunk) for start in range(0, len(self._y), chunk))
            for span in self._people.spans(_PEOPLE_CHUNK) if self._people else spans:
                rows, group = torch.vmap(vector)(self._x[span], self._y[span])
                group = torch.where((group >= 0) & (group < groups), group, groups)
                yield clip_rows(rows.double(), clip), group, span

        bound = clip**2 if outer else clip
        if self._people and name + people.REACH in self._ledger.budget.multipliers:
            lengths = (people.norms(r, g, self._person(s), outer=outer) for r, g, s in parts())
            bound = self._reach(name + people.REACH, lengths, bound)
        for rows, group, span in parts():
            if self._people:
                rows = people.weighted(rows, group, self._person(span), bound, outer=outer)
            if outer:
                sizes = group.bincount(minlength=groups + 1).tolist()
                for part, members in zip(total, rows[group.argsort()].split(sizes), strict=True):
                    part += members.T @ members
            else:
                total.index_add_(0, group, rows)
        self._deviations[name] = self._ledger.budget.multipliers[name] * bound
        return self._ledger.release(release, total[:groups], bound).float()

    def deviation(self, name: str) -> float:
        """That of the noise on each entry of the latest `noised_sum` of this name."""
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

    def noised_gradient(
        self,
        name: str,
        network: nn.Module,
        encode: Callable[[Tensor, Tensor], Tensor],
        loss: Loss,
        *,
        clip: float,
        label: int | None = None,
        public: Sequence[Term] = (),
    ) -> Tensor:
        """The noised sum of clipped per-example gradients on a Poisson batch, as a flat vector.

        `encode(x, y)` gives one record's network input. With `label`, only that class is read.
        The `public` rows, such as fakes, are clipped alike and join the sum in the same pass.

        Sensitivity: a record in the batch adds its own gradient, clipped as a whole to C, and
        changes no other. The batch's size stays here, and an empty batch is noised like any other.
        """
        release = self._ledger.planned(name, "gradient")
        x, y = self._poisson_batch(release.rate, label)
        with torch.no_grad():
            inputs = torch.vmap(encode)(x, y) if len(y) else x
        exact = clipped_gradient(network, [Term(inputs, loss), *public], clip)
        return self._ledger.release(release, exact, clip, label=label)

    @torch.no_grad()
    def noised_feedback(
        self,
        name: str,
        images: Tensor,
        feedback: Callable[[Tensor, Tensor], Tensor],
        *,
        clip: float,
    ) -> Tensor:
        """`feedback(x, y)` of a whole Poisson batch, shaped like `images`, clipped and noised.

        Sensitivity: one record may change every entry, but the block is clipped as a whole to C,
        and two points in a ball of radius C are at most 2C apart. An empty batch gives zero.

        `feedback` sees the batch, so it must keep no state. Only the replay test checks that.
        """
        release = self._ledger.planned(name, "batch_feedback")
        x, y = self._poisson_batch(release.rate, None)
        public_stream = torch.get_rng_state()
        block = feedback(x, y) if len(y) else torch.zeros_like(images)
        if not torch.equal(public_stream, torch.get_rng_state()):
            raise PrivacyError("Feedback may not draw random numbers: their count leaks the batch.")
        exact = clip_rows(block.reshape(1, -1), clip).view_as(images)
        return self._ledger.release(release, exact, 2 * clip)

    def critics(
        self, name: str, critic: Critic, *, group_size: int, adam: dict[str, Any]
    ) -> CriticBank:
        """One secret critic for each shard of the release, trained by Adam in groups."""
        release = self._ledger.planned(name, "shard_feedback")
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

    def raw(self) -> tuple[Tensor, Tensor]:
        """The records themselves, for a plan that has given up its guarantee."""
        if not self.budget.plan.raw_access:
            raise PrivacyError("Raw records are only for a plan that declares raw_access.")
        return self._x, self._y

    def _poisson_batch(self, rate: float, label: int | None) -> tuple[Tensor, Tensor]:
        if label is not None and not 0 <= label < self.schema.n_classes:
            raise PrivacyError(f"There is no class {label}.")
        if self._people:
            if label not in self._pools:
                everyone = self._people.everyone
                self._pools[label] = everyone if label is None else self._people.of_class(label)
            rows = self._pools[label].batch(self._ledger.stream, rate)
        elif label is None:
            rows = self._ledger.stream.poisson_batch(len(self._y), rate)
        else:
            members = self._by_class[label]
            rows = members[self._ledger.stream.poisson_batch(len(members), rate)]
        return self._x.index_select(0, rows), self._y.index_select(0, rows)


def secret_state(data: PrivateData) -> dict[str, Any]:
    """All that a checkpoint needs of the handle. It is as sensitive as the records."""
    banks = {name: bank._state() for name, bank in data._banks.items()}
    return {"ledger": data._ledger.state_dict(), "banks": banks}


def restore_secret_state(data: PrivateData, state: dict[str, Any]) -> None:
    data._ledger.load_state_dict(state["ledger"])
    data._saved_banks = state["banks"]
