"""A path, read as a run reads it."""

import numpy as np

from ppds_bench.kinds.images import exact_summary, user_images
from ppds_bench.kinds.images.facts import ImageOptions


class Loaded:
    def __init__(self, train, test=None, *, private=True, **settings):
        self.options = ImageOptions(**settings)
        self.data = user_images.load(train, test, self.options, private=private)
        self.facts = exact_summary.exact_facts(self.data, self.options, private=private)
        self.classes, self.digest = self.facts.classes, self.data.digest
        self.notes = exact_summary.notes(self.data, self.facts)
        self.warnings = exact_summary.warnings(self.data)

    def splits(self, fraction=1, hold_out=False):
        return self.data.splits(self.options, self.facts, fraction, hold_out=hold_out)

    def in_file_order(self):
        part = self.data.train
        return part.records(np.arange(len(part.labels)), self.facts)
