"""How large the result is: the three sizes, a bit rate, and what the report says of it."""

import pytest
from clips import make_clip

from framefill.cli.summary import file_size
from framefill.errors import FramefillError
from framefill.media.reading.opening import open_source
from framefill.settings import SIZES, Settings


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make_clip(
        tmp_path_factory.mktemp("clip") / "in.mp4", "-vf", "noise=alls=8:allf=t", frames=12, size=(128, 96)
    )


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9", "av1"])
def test_the_sizes_rise(clip, fill, codec):
    small, standard, master = (fill(clip, f"{size}.mkv", codec=codec, size=size).output_bytes for size in SIZES)
    assert 1.15 * small < standard < master / 1.15


def test_a_master_is_prores_unless_its_name_says_otherwise(tmp_path, fill):
    source = make_clip(tmp_path / "in.mp4", frames=2)
    unnamed, named = (fill(source, name, size="master").output for name in (None, "out.mp4"))
    assert (unnamed.suffix, open_source(unnamed).reader.codec) == (".mov", "prores")
    assert open_source(named).reader.codec == "h264"
    assert open_source(fill(unnamed, "small.mov", size="small").output).reader.codec == "hevc"  # of 10 bits


def test_a_bit_rate_reaches_the_encoder(clip, fill):
    assert b"bitrate=250 " in fill(clip, "out.mp4", end="2f", bitrate="0.25M").output.read_bytes()


@pytest.mark.parametrize("text", ["8M", "8m", "8000k", "8 Mbps", "8Mbit/s", 8_000_000, 8e6])
def test_bit_rates_are_read_as_people_write_them(text):
    assert Settings.parse(bitrate=text).bitrate == 8_000_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bitrate": "8"}, "such as 8M"),
        ({"bitrate": "8MB/s"}, "bits per second"),
        ({"size": "huge"}, "small, standard, master"),
        ({"size": "small", "crf": 20}, "--crf and --size both"),
        ({"bitrate": "1M", "lossless": True}, "--lossless and --bitrate both"),
        ({"bitrate": "1M", "encoder_options": ["b=2M"]}, "--bitrate and -x b both"),
        ({"bitrate": "1M", "codec": "prores"}, "--bitrate does not apply"),
    ],
)
def test_unclear_wishes_are_refused(clip, fill, options, message):
    with pytest.raises(FramefillError, match=message):
        fill(clip, "out.mkv", **options)


def test_the_report_weighs_files_and_folders(clip, fill):
    images = fill(clip, "images/", end="2f")
    video = fill(images.output, "out.mp4")
    assert images.input_bytes == clip.stat().st_size
    assert images.output_bytes == video.input_bytes == sum(file.stat().st_size for file in images.output.iterdir())
    assert video.output_bytes == video.output.stat().st_size


def test_sizes_are_told_to_three_digits():
    assert [*map(file_size, (12, 840_400, 999_700, 12_345_678_901))] == ["12 bytes", "840 kB", "1 MB", "12.3 GB"]
