"""A pytest plugin that marks the acceptance checks which are known to fail. One that passes fails the run."""

import pytest

REASONS = {
    "test_swinging_cartoon_arm_keeps_its_outline": (
        "at the two ends of a shot, an outline that turns fast is drawn a few pixels off its arc"
    ),
    "test_wide_programme_stays_wide_after_a_narrow_opening": (
        "it fails before framefill runs, as the bundled FFmpeg's showinfo gives every frame the first one's shape"
    ),
    "test_place_names_stay_readable_under_drifting_rain": "lettering breaks up under a moving translucent layer",
}


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if reason := REASONS.get(item.name):
            item.add_marker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))
