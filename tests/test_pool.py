import threading
from itertools import count, islice

import cv2
import pytest

from framefill.pool import LARGEST_BATCH, PIXELS_PER_TURN, Pool

LARGE, SMALL = 10**7, 100


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("pixels", [LARGE, SMALL])
def test_chained_maps_keep_their_order(workers, pixels):
    with Pool(workers, pixels) as pool:
        assert list(pool.map(str, pool.map(lambda n: n * n, range(101)))) == [str(n * n) for n in range(101)]


def test_workers_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=20)
    with Pool(3, LARGE) as pool:
        assert sorted(pool.map(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_reading_stays_a_few_items_ahead():
    endless = count()
    with Pool(2, LARGE) as pool:
        assert list(islice(pool.map(abs, endless), 5)) == [0, 1, 2, 3, 4]
    assert next(endless) <= 8


@pytest.mark.parametrize(("is_eager", "read"), [(False, 1), (True, LARGEST_BATCH)])
def test_one_worker_reads_ahead_only_if_it_is_eager(is_eager, read):
    endless = count()
    with Pool(1, SMALL, is_eager=is_eager) as pool:
        next(pool.map(abs, endless))
    assert next(endless) == read


@pytest.mark.parametrize(
    ("workers", "largest_batch", "read"), [(1, LARGEST_BATCH, 4), (5, LARGEST_BATCH, 8), (1, 1, 1)]
)
def test_large_frames_are_read_a_turn_at_a_time_unless_they_are_live(workers, largest_batch, read):
    endless = count()
    with Pool(workers, PIXELS_PER_TURN // 4, largest_batch, is_eager=True) as pool:
        next(pool.map(abs, endless))
    assert next(endless) == read


def test_threads_share_a_turn():
    meeting = threading.Barrier(3, timeout=20)
    with Pool(3, PIXELS_PER_TURN // 4, is_eager=True) as pool:
        assert sorted(pool.map(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_a_workers_error_reaches_the_reader_and_all_is_put_back():
    before = threading.active_count(), cv2.getNumThreads()
    with pytest.raises(ZeroDivisionError), Pool(2, SMALL) as pool:
        list(pool.map(lambda n: 1 / (n - 30), count()))
    assert (threading.active_count(), cv2.getNumThreads()) == before
