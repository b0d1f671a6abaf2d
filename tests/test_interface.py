from dataclasses import fields

import framefill
from framefill.settings import Options, Settings


def test_every_public_name_loads():
    assert [name for name in framefill.__all__ if getattr(framefill, name).__name__ != name] == []
    assert {"interpolate", "LQR"} < set(framefill.__all__)


def test_every_setting_is_a_typed_option():
    assert {*Options.__annotations__, "factor"} == {field.name for field in fields(Settings)}
