import pytest

from framefill.analysis.stream import windows


@pytest.mark.parametrize("count", [0, 1, 2, 9])
@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 1), (1, 2), (3, 0), (4, 4)])
def test_windows_are_slices_around_each_item(count, before, after):
    items = tuple(range(count))
    expected = [(items[max(n - before, 0) : n + after + 1], min(n, before)) for n in items]
    assert list(windows(iter(items), before, after)) == expected
