"""Lines of delimited decimal numbers to float64, rounded exactly as Python's `float` rounds.

The kernel takes the common spellings. It lists every other field, and each of the few numbers
whose rounding it cannot prove, for the caller to look at.
"""

import functools
from typing import Any

import numpy as np

from shortts._kernels.simd import inline
from shortts._typing import Array

NEWLINE, TAB, SPACE, PLUS, MINUS, POINT, ZERO, QUERY, LETTER_A, LETTER_E, LETTER_N = (
    b"\n\t +-.0?aen"
)
LOWER_CASE = 0x20
# Within this power of ten, no result is subnormal or infinite.
MAX_POWER = 280
EXACT_POWERS = np.array([float(10**power) for power in range(23)])
ONE, TEN, HALF, LOW_HALF = np.array([1, 10, 32, 2**32 - 1], np.uint64)
EXACT_DIGITS, FULL_DIGITS = np.array([2**53, 10**18], np.uint64)


@functools.cache
def powers_of_ten() -> tuple[Array, Array]:
    """Each power as its leading 64 bits, a fraction of 2**64, and a power of two to scale that."""
    fractions, scales = [], []
    for power in range(-MAX_POWER, MAX_POWER + 1):
        fixed_point = (10 ** max(power, 0) << 1024) // 10 ** max(-power, 0)
        fractions.append(fixed_point >> (fixed_point.bit_length() - 64))
        scales.append(2.0 ** (fixed_point.bit_length() - 1024))
    return np.array(fractions, np.uint64), np.array(scales)


@inline
def _high_product(a: np.uint64, b: np.uint64) -> np.uint64:
    lower = (a >> HALF) * (b & LOW_HALF) + ((a & LOW_HALF) * (b & LOW_HALF) >> HALF)
    middle = (a & LOW_HALF) * (b >> HALF) + (lower & LOW_HALF)
    return (a >> HALF) * (b >> HALF) + (lower >> HALF) + (middle >> HALF)


@inline
def _scaled(digits: np.uint64, power: int, fractions: Array, scales: Array) -> float:
    """digits * 10**power, or infinity if the bits at hand leave its rounding open."""
    if digits <= EXACT_DIGITS and -len(EXACT_POWERS) < power <= 0:
        return float(digits) / EXACT_POWERS[np.uintp(-power)]  # Both are exact.
    if abs(power) > MAX_POWER or not digits:
        return np.inf if digits else 0.0
    shift = np.uint64(1023 + 63 - (np.float64(digits).view(np.int64) >> 52))
    low = _high_product(digits << shift, fractions[power + MAX_POWER])
    # Cutting the power and the product loses under one unit each, and cutting digits one digit.
    high = low + ONE + ONE + (np.uint64(digits >= FULL_DIGITS) << shift)
    if float(low) != float(high):
        return np.inf
    return float(low) / float(ONE << shift) * scales[power + MAX_POWER]


@inline
def _byte(text: Array, at: int) -> Any:
    return np.int64(text[np.uintp(at)])


@inline
def _digit(text: Array, at: int) -> np.uint64:
    """Ten or more if the byte is no digit."""
    return np.uint64(_byte(text, at) - ZERO)


@inline
def _after_blanks(text: Array, at: int, separator: int) -> int:
    while _byte(text, at) == SPACE or (_byte(text, at) == TAB and separator != TAB):
        at += 1
    return at


@inline
def _number(text: Array, at: int, fractions: Array, scales: Array) -> tuple[float, int]:
    """The number at `at`, or infinity, and where it ends."""
    first = _byte(text, at)
    start = at = at + (first == MINUS) + (first == PLUS)
    digits, power = np.uint64(0), 0
    while _digit(text, at) < TEN:
        if digits < FULL_DIGITS:
            digits = digits * TEN + _digit(text, at)
        else:
            power += 1
        at += 1
    if _byte(text, at) == POINT:
        start, at = start + 1, at + 1
        while _digit(text, at) < TEN:
            if digits < FULL_DIGITS:
                digits, power = digits * TEN + _digit(text, at), power - 1
            at += 1
    if at == start:
        return np.inf, at
    if _byte(text, at) | LOWER_CASE == LETTER_E:
        sign = _byte(text, at + 1)
        start = at = at + 1 + (sign == MINUS) + (sign == PLUS)
        exponent = 0
        while _digit(text, at) < TEN and at < start + 4:
            exponent, at = 10 * exponent + _byte(text, at) - ZERO, at + 1
        if at == start:
            return np.inf, at
        power += -exponent if sign == MINUS else exponent
    return _scaled(digits, power, fractions, scales) * (1 - 2 * (first == MINUS)), at


@inline
def _missing_mark(text: Array, at: int) -> int:
    """The length of "?" or "NaN" at `at`, or 0."""
    if _byte(text, at) | LOWER_CASE == LETTER_N and _byte(text, at + 1) | LOWER_CASE == LETTER_A:
        return 3 * (_byte(text, at + 2) | LOWER_CASE == LETTER_N)
    return int(_byte(text, at) == QUERY)


def parse(
    text: Array,
    separator: int,
    empty: float,
    fractions: Array,
    scales: Array,
    values: Array,
    line_ends: Array,
    unread: Array,
    totals: Array,
) -> None:
    """Read each field of `text`, which ends with a newline, into `values`.

    `empty` stands for an empty field, and a run of spaces is one separator. `line_ends` gets the
    running count of fields. Each infinite value gets a row in `unread`: its index, and the span of
    its text. `totals` gets the numbers of lines and of such rows.
    """
    at = n_values = n_lines = n_unread = 0
    while at < len(text):
        start = at = _after_blanks(text, at, separator)
        value, at = _number(text, at, fractions, scales)
        if at == start:
            at += _missing_mark(text, at)
            value = np.nan if at > start else empty
        if _byte(text, at) != separator and _byte(text, at) != NEWLINE:
            at = _after_blanks(text, at, separator)
            while _byte(text, at) != separator and _byte(text, at) != NEWLINE:
                value, at = np.inf, at + 1
        if np.isinf(value):
            unread[n_unread, 0], unread[n_unread, 1], unread[n_unread, 2] = n_values, start, at
            n_unread += 1
        values[np.uintp(n_values)] = value
        n_values += 1
        if separator == SPACE:
            at = _after_blanks(text, at, separator)
            if _byte(text, at) != NEWLINE:
                continue
        if _byte(text, at) == NEWLINE:
            line_ends[n_lines] = n_values
            n_lines += 1
        at += 1
    totals[0], totals[1] = n_lines, n_unread
