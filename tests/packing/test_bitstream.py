import random
import time
import tracemalloc
import zlib
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from math import log2

import numpy as np
import pytest

from framefill.packformat.bitstream import (
    GRIDS,
    HOLD,
    LONGEST_RUN,
    METHODS,
    BitstreamWriter,
    Entry,
    Header,
    NewerVersion,
    grid_shape,
    read_bitstream,
)
from framefill.packformat.range_coder import RangeDecoder, RangeEncoder, Undecodable


def random_bitstream(seed):
    rng = np.random.default_rng(seed)
    constant, rate = bool(rng.integers(2)), Fraction(int(rng.integers(1, 240_000)), int(rng.integers(1, 1002)))
    tick = 1 / rate if constant else Fraction(1, int(rng.integers(1, 10**9)))
    width, height = rng.integers(1, 5000, 2).tolist()
    entries, end = [], Fraction(0)
    for dropped in [*rng.choice([0, 1, 1, 2, LONGEST_RUN], rng.integers(5)), 0]:
        ticks = [1 if constant else int(rng.integers(1, 10 ** rng.integers(1, 12))) for _ in range(dropped + 1)]
        times = tuple(accumulate((count * tick for count in ticks), initial=end))
        shapes = [grid_shape(rng.choice(GRIDS), width, height) for _ in range(dropped)]
        latents = (rng.integers(-HOLD, HOLD + 1, shape) * (rng.random(shape) < rng.random()) for shape in shapes)
        cut = bool(rng.integers(2)) and not (entries and entries[-1].dropped)
        entries.append(Entry(times, cut, bool(rng.integers(2)), tuple(latents)))
        end = times[-1]
    frames = sum(1 + entry.dropped for entry in entries)
    method = list(METHODS)[rng.integers(len(METHODS))]
    return Header(method, width, height, frames, rate, tick, constant, int(rng.integers(1 << 32))), entries


def written(header, entries):
    writer = BitstreamWriter(header)
    for entry in entries:
        writer.add(entry)
    return writer.finish()


def sealed(body):
    return bytes(body) + zlib.crc32(body).to_bytes(4)


def plain(entries):
    return [(e.times, e.cut, e.border, [offsets.tolist() for offsets in e.latents]) for e in entries]


@pytest.mark.parametrize("seed", range(30))
def test_bits_and_numbers_come_back(seed):
    rng = random.Random(seed)
    odds = [rng.choice([0, 0.001, 0.1, 0.5, 0.99, 1]) for _ in range(4)]
    contexts = rng.choices(range(5), k=rng.choice([0, 1, 10, 3000]))
    values = [rng.random() < odds[c] if c < 4 else rng.getrandbits(rng.choice([1, 3, 20, 90])) for c in contexts]
    encoder = RangeEncoder()
    for context, value in zip(contexts, values, strict=True):
        (encoder.bit if context < 4 else encoder.number)(context, value)
    decoder = RangeDecoder(encoder.finish())
    assert [(decoder.bit if context < 4 else decoder.number)(context) for context in contexts] == values


@pytest.mark.parametrize("odds", [0.02, 0.2, 0.5])
def test_the_coder_comes_close_to_the_entropy(odds):
    bits, encoder = (np.random.default_rng(0).random(20_000) < odds).tolist(), RangeEncoder()
    for bit in bits:
        encoder.bit("only", bit)
    seen = np.mean(bits)
    entropy = -len(bits) * (seen * log2(seen) + (1 - seen) * log2(1 - seen)) / 8
    assert len(encoder.finish()) < 1.02 * entropy + 4


@pytest.mark.parametrize("seed", range(40))
def test_a_bitstream_comes_back(seed):
    header, entries = random_bitstream(seed)
    found, read = read_bitstream(written(header, entries))
    assert (found, plain(read)) == (header, plain(entries))


def test_a_clip_with_nothing_dropped_costs_a_few_bytes():
    header = Header("motion", 1920, 1080, 1000, Fraction(30000, 1001), Fraction(1001, 30000), True, 0)
    assert len(written(header, (Entry((n * header.tick, (n + 1) * header.tick)) for n in range(1000)))) < 32


def test_every_changed_or_missing_byte_is_noticed():
    data = written(*random_bitstream(3))
    for place in range(len(data)):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]):
            with pytest.raises(Undecodable):
                read_bitstream(damaged)


def test_a_newer_version_is_told_from_damage():
    with pytest.raises(NewerVersion):
        read_bitstream(sealed(b"\x02 whatever comes next"))


@pytest.mark.parametrize(("frames", "cut", "reason"), [(2, False, "last frame"), (3, True, "across a cut")])
def test_a_frame_is_never_dropped_without_two_ends(frames, cut, reason):
    header = Header("motion", 8, 8, frames, Fraction(1), Fraction(1), True, 0)
    entries = [Entry((0, 1, 2), latents=(np.zeros((1, 1), int),)), Entry((2, 3), cut=cut)]
    with pytest.raises(Undecodable, match=reason):
        list(read_bitstream(written(header, entries))[1])


def nonsense():
    """Damage under a checksum that matches, so that it reaches the decoder."""
    rng = random.Random(0)
    for seed in range(60):
        body = bytearray(written(*random_bitstream(seed))[:-4][:200])
        for _ in range(rng.randint(1, 3)):
            body[rng.randrange(1, len(body))] = rng.randrange(256)
        yield body
        yield b"\x01" + rng.randbytes(rng.randrange(100))
    endless = written(Header("motion", 8, 8, 1 << 90, Fraction(1), Fraction(1), True, 0), [])[:-4]
    for filler in (b"\x00", b"\xff"):
        yield endless + filler * 8
        yield b"\x01" + filler * 100


def test_nonsense_ends_within_a_cap_on_time_and_memory():
    tracemalloc.start()
    try:
        for body in nonsense():
            began = time.process_time()
            with suppress(Undecodable):
                for entry in read_bitstream(sealed(body))[1]:
                    assert entry.times[0] < entry.times[1] and entry.dropped <= LONGEST_RUN
                    assert all(np.abs(offsets).max() <= HOLD for offsets in entry.latents)
                    assert time.process_time() - began < 10
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()
