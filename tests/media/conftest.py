import pytest

import framefill


@pytest.fixture
def fill(tmp_path):
    """Run the whole job with the cheapest method, into `tmp_path` or under the default name."""

    def run(source, name=None, **options):
        output = None if name is None else f"{tmp_path}/{name}"
        return framefill.interpolate(source, output, **{"method": "blend", "quality": "fast", "workers": 1, **options})

    return run
