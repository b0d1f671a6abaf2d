import threading
from itertools import count, islice

import cv2
import pytest

from framefill.pool import Pool, count_workers

LARGE, SMALL = 10**7, 100


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("pixels", [LARGE, SMALL])
def test_chained_maps_keep_their_order(workers, pixels):
    with Pool(workers, pixels) as pool:
        assert list(pool.map(str, pool.map(lambda n: n * n, range(101)))) == [str(n * n) for n in range(101)]


def test_many_cores_are_all_used_only_on_request(monkeypatch):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 64)
    assert (count_workers(None), count_workers(32)) == (8, 32)


def test_workers_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=20)
    with Pool(3, LARGE) as pool:
        assert sorted(pool.map(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_reading_stays_a_few_items_ahead():
    endless = count()
    with Pool(2, LARGE) as pool:
        assert list(islice(pool.map(abs, endless), 5)) == [0, 1, 2, 3, 4]
    assert next(endless) <= 8


@pytest.mark.parametrize(("workers", "read"), [(1, 1), (2, 3), (16, 3)])
def test_more_workers_read_a_live_stream_no_further_ahead(workers, read):
    endless = count()
    with Pool(workers, SMALL, is_live=True) as pool:
        next(pool.map(abs, endless))
    assert next(endless) == read


@pytest.mark.parametrize("pixels", [LARGE, SMALL])
def test_another_thread_prefetches_all_but_the_first_item(pixels):
    with Pool(2, pixels) as pool:
        numbers, threads = zip(*pool.prefetch((n, threading.get_ident()) for n in range(50)), strict=True)
    assert numbers == tuple(range(50))
    assert [thread == threading.get_ident() for thread in threads] == [True] + [False] * 49


@pytest.mark.parametrize(("workers", "is_live", "read"), [(1, False, 3), (2, True, 3), (2, False, 4)])
def test_prefetching_is_one_item_ahead_unless_the_caller_must_read(workers, is_live, read):
    endless = count()
    with Pool(workers, LARGE, is_live=is_live) as pool:
        assert list(islice(pool.prefetch(endless), 3)) == [0, 1, 2]
    assert 3 <= next(endless) <= read


def test_a_workers_error_reaches_the_reader_and_all_is_put_back():
    before = threading.active_count(), cv2.getNumThreads()
    with pytest.raises(ZeroDivisionError), Pool(2, SMALL) as pool:
        list(pool.prefetch(pool.map(lambda n: 1 / (n - 30), pool.prefetch(count()))))
    assert (threading.active_count(), cv2.getNumThreads()) == before
