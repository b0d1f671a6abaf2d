"""The times inside subtitle lines follow the lines."""

from fractions import Fraction

import pytest
from clips import ffmpeg, make_clip

from framefill.media.writing.subtitle_times import retimed_ass

FIELDS = "0,0,Default,,0,0,0,"
SCRIPT = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:00.20,0:00:01.80,Default,,0,0,0,,{\k60}lä {\k100}laa
"""


@pytest.mark.parametrize(
    ("given", "slowed"),
    [
        (r",{\k10}a{\kf20\K5}b{\ko1}{\kt30}", r",{\k20}a{\kf40\K10}b{\ko2}{\kt60}"),
        (r",{\fad(100,250)\move(1,2,3,4,10,20)}", r",{\fad(200,500)\move(1,2,3,4,20,40)}"),
        (r",{\fade(255,0,255,1,2,3,4)\fade( 5, 6)}", r",{\fade(255,0,255,2,4,6,8)\fade(10,12)}"),
        (r",{\t(10,20,\frz9)\t(0,30,0.5,\clip(1,2,3,4))}", r",{\t(20,40,\frz9)\t(0,60,0.5,\clip(1,2,3,4))}"),
        (r",{\t(0.5,\fs9)\t(\fs9)\move(1,2,3,4)\pos(5,6)}\k10 \fad(1,2)", None),
        ("Banner;10;0,text", "Banner;20;0,text"),
        ("Scroll up;5;90;10,text", "Scroll up;5;90;20,text"),
    ],
)
def test_only_the_times_of_an_ass_line_are_scaled(given, slowed):
    assert retimed_ass(FIELDS + given, Fraction(3), Fraction(5), lambda time: 2 * time) == FIELDS + (slowed or given)


def lines_after(tmp_path, fill, name, text, **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    source = make_clip(tmp_path / "in.mkv", "-i", tmp_path / name, "-c:s", "copy", frames=20, rate=10, size=(16, 16))
    result = fill(source, "out.mkv", **options).output
    return ffmpeg("-copyts", "-i", result, "-c:s", "copy", "-f", name.partition(".")[2], "-").decode()


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ({"slow": 2}, r"0:00:00.40,0:00:03.60,Default,,0,0,0,,{\k120}lä {\k200}laa"),
        ({"start": 0.5}, r"0:00:00.00,0:00:01.30,Default,,0,0,0,,{\k30}lä {\k100}laa"),
        ({"ramp": "0.8=1,1=3"}, r"0:00:00.20,0:00:03.60,Default,,0,0,0,,{\k60}lä {\k280}laa"),
    ],
    ids=str,
)
def test_karaoke_stays_with_its_line(tmp_path, fill, options, line):
    assert line in lines_after(tmp_path, fill, "in.ass", SCRIPT, **options)


def test_the_stamps_of_webvtt_move_and_its_settings_stay(tmp_path, fill):
    text = "WEBVTT\n\n00:00.200 --> 00:01.800 align:start\nla <00:01.000>laa\n"
    assert "00:00.400 --> 00:03.600 align:start\nla <00:00:02.000>laa" in lines_after(
        tmp_path, fill, "in.webvtt", text, slow=2
    )
