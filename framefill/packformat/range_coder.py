"""An adaptive binary arithmetic coder. It is part of the stored format, so nothing here may change.

Each bit is coded under a context, which is any hashable name. A context learns how often its bits are 1.
"""

from collections import defaultdict
from collections.abc import Hashable

REGISTER_BYTES = 4
TOP_SHIFT = 8 * (REGISTER_BYTES - 1)
MASK = (1 << 8 * REGISTER_BYTES) - 1
MEMORY = 1024  # Counts are halved at this total, so that a context follows change and no bit is ever free.
NUMBER_BITS = 96


class Undecodable(ValueError):
    """These bytes are not what an encoder wrote."""


class _Coder:
    """The interval [low, high] of the numbers that start with the bits so far."""

    def __init__(self) -> None:
        self._low, self._high = 0, MASK
        self._counts: dict[Hashable, list[int]] = defaultdict(lambda: [1, 1])

    def _split(self, counts: list[int]) -> int:
        return self._low + (self._high - self._low) * counts[0] // (counts[0] + counts[1])

    def _narrow(self, counts: list[int], split: int, bit: bool) -> None:
        if bit:
            self._low = split + 1
        else:
            self._high = split
        counts[bit] += 2
        if counts[0] + counts[1] > MEMORY:
            counts[:] = (counts[0] + 1) // 2, (counts[1] + 1) // 2
        while self._low >> TOP_SHIFT == self._high >> TOP_SHIFT:
            self._settle(self._low >> TOP_SHIFT)
            self._low, self._high = self._low << 8 & MASK, (self._high << 8 | 0xFF) & MASK

    def _settle(self, byte: int) -> None:
        raise NotImplementedError


class RangeEncoder(_Coder):
    def __init__(self) -> None:
        super().__init__()
        self._data = bytearray()

    def bit(self, context: Hashable, bit: bool) -> None:
        counts = self._counts[context]
        self._narrow(counts, self._split(counts), bit)

    def number(self, context: Hashable, number: int) -> None:
        """Code a number from 0 up: the length of number + 1 in unary, then its digits after the first."""
        digits = f"{number + 1:b}"
        for length in range(1, len(digits) + 1):
            self.bit((context, length), length < len(digits))
        for place in range(1, len(digits)):
            self.bit(_digit_context(context, len(digits), digits[:place]), digits[place] == "1")

    def finish(self) -> bytes:
        """One more byte, followed by zeros, names a number inside the interval."""
        return bytes(self._data) + bytes([self._high >> TOP_SHIFT])

    def _settle(self, byte: int) -> None:
        self._data.append(byte)


class RangeDecoder(_Coder):
    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._bytes = iter(data + bytes(REGISTER_BYTES - 1))
        self._value = 0
        for _ in range(REGISTER_BYTES):
            self._settle(0)

    def bit(self, context: Hashable) -> bool:
        counts = self._counts[context]
        split = self._split(counts)
        bit = self._value > split
        self._narrow(counts, split, bit)
        return bit

    def number(self, context: Hashable, most: int = 1 << NUMBER_BITS) -> int:
        length, digits = 1, "1"
        while length <= most.bit_length() + 1 and self.bit((context, length)):
            length += 1
        while len(digits) < length:
            digits += "01"[self.bit(_digit_context(context, length, digits))]
        if (number := int(digits, 2) - 1) > most:
            raise Undecodable("a number is out of range")
        return number

    def _settle(self, byte: int) -> None:
        if (following := next(self._bytes, None)) is None:
            raise Undecodable("the data ends too soon")
        self._value = self._value << 8 & MASK | following


def _digit_context(context: Hashable, length: int, digits: str) -> Hashable:
    """Leading digits are told apart, so that usual values become cheap. Later ones are not, to bound the memory."""
    return context, length, digits[:6], len(digits)
