"""The workaround for PyAV's double free is used where it is needed, and stays only while it is."""

import gc
import re
import tomllib
from pathlib import Path

import av
from clips import decoded
from PIL import Image, ImageCms

from framefill.media.av_frames import FREES_TAGS_TWICE, side_data_of

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def test_side_data_with_tags_can_be_read_again_and_again(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png", icc_profile=PROFILE)
    for _ in range(50):  # Without the workaround, this crashes the interpreter.
        assert side_data_of(decoded(tmp_path / "a.png")[0])["ICC_PROFILE"] == PROFILE


def test_the_workaround_is_on_exactly_where_pyav_wraps_the_tags(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", icc_profile=PROFILE)  # Its profile has no tags to free.
    held = gc.get_referents(decoded(tmp_path / "a.jpg")[0].side_data["ICC_PROFILE"])
    assert any(not isinstance(part, av.VideoFrame | type) for part in held) == FREES_TAGS_TWICE


def test_a_supported_pyav_still_needs_the_workaround():
    needs = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = min(tuple(map(int, found)) for found in re.findall(r"\bav>=(\d+)\.(\d+)", " ".join(needs)))
    assert oldest < (19, 1), "delete FREES_TAGS_TWICE, the code under it, and this file"
