"""Reads and writes numbers."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.columns import LARGEST, MAX_DECIMALS
from ppds_bench.kinds.tables.spelling import arrays

Decimal = Literal["point", "comma", "semicolons"]
"""The sign that marks decimals in 1,234 and 1.234. Between semicolons, both do."""

EITHER = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
"""Its sign may mark decimals or thousands."""
COMMA = r"[-+]?(?:[1-9][0-9]{0,2}(?:\.[0-9]{3})+|[0-9]+)(?:,[0-9]+(?:[eE][-+]?[0-9]+)?)?"
_PLAIN = r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
"""A leading zero makes a code, such as 007, and no number."""
_DECIMAL_COMMA = r"[-+]?[0-9]+,[0-9]+"
_GROUPED = r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?"
_ACCOUNTING = re.compile(
    r"(\()?([-−+]?)[$€£]?([-−]?)([1-9][0-9]{0,2}(?:[ \xa0\u202f'][0-9]{3})+|[0-9]+)([.,0-9]*)"
    r"[ \xa0]?[$€£%]?(-?)(?(1)\))"
)
"""As accounts show a number: with a currency, grouped by spaces, or negative in brackets."""
_MAY_BE_NUMBER = "[-−+($€£]*[0-9][0-9.,' \xa0\u202f]*(?:[eE][-+]?[0-9]+)?[$€£%]?-?[)]?"
"""All that `normalise_number` could turn into a number, and a little more."""
_CENSORED = r"(?P<side>[<>≤≥])=? ?(?P<limit>.+)"
_SMALLEST, _GREATEST = 1e-290, 1e290


def normalise_number(text: str, decimal: Decimal) -> str:
    """A number's text with a decimal point, and no separators or unit. Other text stays text."""
    if amount := _ACCOUNTING.fullmatch(text):
        signs = "".join(part or "" for part in amount.group(1, 2, 3, 6)).strip("+")
        text = "-" * len(signs) + re.sub("[^0-9]", "", amount[4]) + amount[5]
    if re.fullmatch(EITHER, text):
        thousands = {"point": ",", "comma": ".", "semicolons": " "}[decimal]
        return text.replace(thousands, "").replace(",", ".")
    if "," not in text and text.count(".") < 2:
        return text
    if re.fullmatch(_GROUPED, text):
        return text.replace(",", "")
    # Three dots would make an address of the internet a number.
    if re.fullmatch(COMMA, text) and ("," in text or text.count(".") == 2):
        return text.replace(".", "").replace(",", ".")
    return text


@dataclass(frozen=True, eq=False)
class NumberTexts:
    """Texts, read as numbers. Each property has an entry for each text."""

    texts: pa.Array
    decimal: Decimal = "point"

    @cached_property
    def _plain(self) -> pa.Array:
        """Each number as a program would spell it. Any other text is null."""
        texts, is_plain = self.texts, arrays.matches(self.texts, _PLAIN)
        if self.decimal == "comma":
            is_plain &= ~arrays.matches(texts, EITHER)
        places = np.flatnonzero(~is_plain)
        places = places[arrays.matches(texts.take(places), _MAY_BE_NUMBER)]
        if len(places):
            is_other = np.isin(np.arange(len(texts)), places)
            normalised = self._normalised(texts.take(places))
            texts = compute.replace_with_mask(texts, pa.array(is_other), normalised)
            is_plain[places] = arrays.matches(normalised, _PLAIN)
        return compute.if_else(pa.array(is_plain), compute.utf8_ltrim(texts, "+"), None)

    def _normalised(self, texts: pa.Array) -> pa.Array:
        """`normalise_number` of each text. Mere decimal commas are replaced all at once."""
        is_hard = ~arrays.matches(texts, _DECIMAL_COMMA) | arrays.matches(texts, EITHER)
        hard = [normalise_number(text, self.decimal) for text in texts.filter(is_hard).to_pylist()]
        with_points = compute.replace_substring(texts, ",", ".")
        return compute.replace_with_mask(with_points, pa.array(is_hard), pa.array(hard, texts.type))

    @cached_property
    def values(self) -> Floats:
        """NaN where the text is no number. A run of 16 digits or more is taken for an id."""
        values = np.array(self._plain.cast(pa.float64()).fill_null(np.nan))
        large = np.flatnonzero(np.abs(values) >= LARGEST)
        is_id = arrays.matches(self._plain.take(large), "-?[0-9]+")
        values[large[is_id | (np.abs(values[large]) > _GREATEST)]] = np.nan
        return values

    @cached_property
    def limits(self) -> Floats:
        """The 5 of a censored value such as `<5`, or else NaN."""
        places, parts = arrays.groups(self.texts, _CENSORED)
        limits = np.full(len(self.texts), np.nan)
        limits[places] = NumberTexts(parts["limit"], self.decimal).values
        return limits

    @cached_property
    def values_or_limits(self) -> Floats:
        values = np.where(np.isnan(self.values), self.limits, self.values)
        return np.where(np.abs(values) < _SMALLEST, 0.0, values)

    @cached_property
    def _mantissas(self) -> pa.Array:
        return compute.replace_substring_regex(self._plain, "[eE].*", "")

    @cached_property
    def decimals(self) -> Ints:
        """How many the value needs, up to `MAX_DECIMALS`."""
        trimmed = compute.utf8_rtrim(self._mantissas, "0")
        point = np.array(compute.find_substring(trimmed, ".").fill_null(-1))
        decimals = np.where(point < 0, 0, arrays.lengths(trimmed) - point - 1)
        places, parts = arrays.groups(self._plain, r"[^eE]*[eE]\+?(?P<exponent>.+)")
        decimals[places] -= arrays.as_numbers(parts["exponent"]).astype(np.int64)
        has_fraction = np.nan_to_num(self.values) % 1 != 0
        return np.where(has_fraction, decimals.clip(0, MAX_DECIMALS), 0)

    @cached_property
    def digits(self) -> Ints:
        """How many are significant."""
        digits = compute.replace_substring(self._mantissas, ".", "")
        return arrays.lengths(compute.utf8_trim(digits, "-0"))


def with_decimals(steps: Ints, decimals: int) -> pa.Array:
    """The texts of numbers that are given in steps of their last decimal."""
    if not decimals:
        return pa.array(steps).cast(pa.string())
    whole, fraction = np.divmod(np.abs(steps), 10**decimals)
    sign = arrays.signs(steps < 0)
    return arrays.joined(sign, arrays.padded(whole, 1), ".", arrays.padded(fraction, decimals))
