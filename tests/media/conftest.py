import pytest

import framefill
from framefill.media.ffmpeg import listed_encoders


@pytest.fixture
def fill(tmp_path):
    """Run the whole job with the cheapest method, into `tmp_path` or under the default name."""

    def run(source, name=None, **options):
        output = None if name is None else f"{tmp_path}/{name}"
        return framefill.interpolate(source, output, **{"method": "blend", "quality": "fast", "workers": 1, **options})

    return run


@pytest.fixture
def needs_encoder():
    """Skip the test where FFmpeg lacks an encoder, as that for Windows lacks SVT-AV1."""

    def check(name):
        if name not in listed_encoders():
            pytest.skip(f"this FFmpeg has no {name}")

    return check
