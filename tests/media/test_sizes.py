"""How large the result is: the three sizes, a bit rate, and what the report says of it."""

import av
import cv2
import numpy as np
import pytest
from clips import make_clip, read_luma

from framefill.cli.summary import file_size
from framefill.errors import FramefillError
from framefill.jobs.job import plan_job
from framefill.media.codecs import H264, Encoding, Quality
from framefill.media.ffmpeg import listed_encoders, unused_options
from framefill.media.hardware_codecs import check_hardware, find_hardware, hardware_codec
from framefill.media.reading.opening import open_source
from framefill.media.writing.encoder_options import with_users_options
from framefill.settings import SIZES, Settings


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make_clip(
        tmp_path_factory.mktemp("clip") / "in.mp4", "-vf", "noise=alls=8:allf=t", frames=12, size=(128, 96)
    )


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9", "av1", "mpeg4"])
def test_the_sizes_rise(clip, fill, codec):
    small, standard, master = (fill(clip, f"{size}.mkv", codec=codec, size=size).output_bytes for size in SIZES)
    assert 1.15 * small < standard < master / 1.15


def encoder_for(source, name="out.mp4", **options):
    return plan_job(source, source.with_name(name), Settings.parse(**options), False).output.encoder


def test_a_source_that_was_given_few_bits_gets_a_coarser_quality(tmp_path):
    rich, poor = (make_clip(tmp_path / f"{crf}.mp4", "-crf", crf, frames=24, size=(256, 192)) for crf in (8, 30))
    assert [encoder_for(source).options["crf"] for source in (rich, poor)] == ["15", "18"]
    moving = make_clip(tmp_path / "moving.mp4", "-vf", "scroll=0.05:0.05", "-crf", 36, frames=24, size=(256, 192))
    assert int(encoder_for(moving).options["crf"]) > 18  # Motion hides the loss.


def test_the_quick_search_is_never_given_the_coarsest_quality():
    crfs = [H264.settings(Encoding(effort=effort), Quality(21))["crf"] for effort in ("balanced", "best")]
    assert crfs == ["19", "21"]


@pytest.mark.parametrize(
    ("options", "preset"),
    [
        ({}, "superfast"),
        ({"quality": "fast"}, "superfast"),
        ({"quality": "best"}, "faster"),
        ({"size": "small"}, "faster"),
        ({"crf": 20}, "faster"),
        ({"encoder_options": ["preset=slow"]}, "slow"),
    ],
)
def test_the_encoder_takes_shortcuts_only_where_nothing_else_was_asked(clip, options, preset):
    chosen = encoder_for(clip, **options).options
    assert (chosen["preset"], "b_strategy" in chosen) == (preset, preset == "superfast")


@pytest.mark.parametrize("quality", ["fast", "balanced"])
def test_nothing_refers_to_the_new_frames_of_a_doubled_video(tmp_path, fill, quality):
    result = fill(make_clip(tmp_path / "in.mp4", frames=21), quality=quality, grain=False).output
    with av.open(result) as container:
        video = container.streams.video[0]
        video.codec_context.skip_frame = "NONREF"
        referred_to = [round(frame.time * video.average_rate) for frame in container.decode(video)]
    assert referred_to[:21] == list(range(0, 42, 2))


@pytest.mark.parametrize(("encoder", "poor", "name"), [("libx265", 48, "hevc"), ("libsvtav1", 58, "av1")])
def test_an_efficient_codec_stays_only_where_h264_would_be_too_large(tmp_path, needs_encoder, encoder, poor, name):
    needs_encoder(encoder)
    for crf, codec in ((4, "h264"), (poor, name)):
        source = make_clip(tmp_path / f"{crf}.mp4", "-c:v", encoder, "-crf", crf, frames=96, size=(256, 192))
        assert encoder_for(source).codec.name == codec
    assert encoder_for(source, fps=480).codec.name != "av1"  # Its encoder stops at 240.


def test_only_grain_turns_b_frames_off(tmp_path, fill):
    clean, grainy = (
        make_clip(tmp_path / f"{strength}.y4m", "-vf", f"gblur=3,noise=c0s={strength}:c0f=t", size=(256, 192))
        for strength in (0, 8)
    )
    assert "bf" not in encoder_for(clean).options | encoder_for(grainy, grain=False).options
    given, kept = (
        np.array([cv2.absdiff(frame, cv2.blur(frame, (3, 3))).mean() for frame in read_luma(path)])
        for path in (grainy, fill(grainy, "out.mp4", factor=1, quality="balanced").output)
    )
    assert encoder_for(grainy, "other.mp4").options["bf"] == "0" and (kept / given).min() > 0.9


HARDWARE = sorted(name for name in listed_encoders() if hardware_codec(name))


@pytest.mark.parametrize("name", HARDWARE)
def test_hardware_encoders_are_given_a_quality_that_they_know(name):
    codec = hardware_codec(name)
    fine, coarse = (codec.settings(Encoding(), Quality(crf)) for crf in (17, 26))
    assert fine != coarse and unused_options(name, fine) == []
    at_a_rate = Encoding(bitrate=10**6)
    assert with_users_options(codec.settings(at_a_rate), codec, at_a_rate).keys().isdisjoint(codec.scales)


def given_to(name, *options, **asked):
    codec, encoding = hardware_codec(name), Encoding(options=tuple(text.split("=") for text in options), **asked)
    return with_users_options(codec.settings(encoding), codec, encoding)


@pytest.mark.skipif(not {"h264_nvenc", "h264_qsv", "h264_amf"} <= set(HARDWARE), reason="this FFmpeg lacks them")
def test_a_hardware_encoder_is_left_in_the_mode_that_was_asked_for():
    assert given_to("h264_nvenc", "qp=20") == {"qp": "20"}
    assert given_to("h264_nvenc", "maxrate=2M").keys() == {"cq", "maxrate", "bufsize"}
    assert given_to("h264_qsv", "maxrate=2M", bitrate=10**6) == {"b": "1000000", "maxrate": "2M", "bufsize": "2M"}
    assert given_to("h264_amf", "qp_i=9", "qp_p=9") == {"qp_i": "9", "qp_p": "9", "qp_b": "22"}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("h264_qsv", "maxrate=2M", "only with a --bitrate"),
        ("hevc_amf", "maxrate=2M", "only with a --bitrate"),
        ("h264_nvenc", "qp=20 maxrate=2M", "constant quantiser"),
        ("h264_nvenc", "q=20", "it takes -x b or cq or qp"),
        ("h264_amf", "q=20", "it takes -x b or qp_i or qp_p"),
        ("av1_amf", "b=1M qp_p=20", "give only one"),
    ],
)
def test_what_a_hardware_encoder_would_ignore_is_refused(name, options, message):
    with pytest.raises(FramefillError, match=message):
        given_to(name, *options.split())


@pytest.mark.skipif("h264_nvenc" not in HARDWARE, reason="this FFmpeg lacks it")
def test_a_missing_chip_is_named_before_the_work(clip, fill, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")  # so also on a machine that has one
    check_hardware.cache_clear()
    with pytest.raises(FramefillError, match=r"cannot run the encoder h264_nvenc \(.+\); --codec h264 needs no"):
        fill(clip, "out.mp4", codec="h264_nvenc")


def test_without_a_hardware_encoder_the_processor_encodes(clip, fill, monkeypatch):
    monkeypatch.setattr("framefill.media.hardware_codecs.listed_encoders", frozenset)
    monkeypatch.setattr("framefill.media.writing.output_plan.find_hardware", find_hardware.__wrapped__)
    asked, usual = fill(clip, "a.mp4", codec="hardware"), fill(clip, "b.mp4")
    assert asked.notes == ["the processor encodes instead: this machine has no hardware encoder for h264"]
    assert asked.output.read_bytes() == usual.output.read_bytes()


@pytest.mark.skipif("h264_qsv" not in HARDWARE, reason="this FFmpeg lacks it")
@pytest.mark.parametrize(
    ("pixels", "options", "encoder", "note"),
    [
        ("yuv420p", {}, "h264_qsv", "the hardware encoder is h264_qsv"),
        ("yuv420p10le", {}, "hevc_qsv", "the hardware encoder is hevc_qsv"),
        ("yuv422p", {}, "libx264", "h264_qsv cannot store this video as it is"),
        ("yuv420p", {"crf": 20}, "libx264", "--crf does not apply to the encoder h264_qsv"),
    ],
)
def test_the_first_chip_that_runs_is_used_if_that_loses_nothing(tmp_path, monkeypatch, pixels, options, encoder, note):
    def with_only_an_intel_chip(name):
        if not name.endswith("_qsv"):
            raise FramefillError("no such chip")

    monkeypatch.setattr("framefill.media.hardware_codecs.check_hardware", with_only_an_intel_chip)
    monkeypatch.setattr("framefill.media.writing.codec_choice.check_hardware", with_only_an_intel_chip)
    monkeypatch.setattr("framefill.media.writing.output_plan.find_hardware", find_hardware.__wrapped__)
    monkeypatch.setattr("framefill.media.writing.output_plan._rehearsed", lambda output, request: output)
    source = make_clip(tmp_path / "in.mp4", "-pix_fmt", pixels, frames=2)
    output = plan_job(source, None, Settings.parse(codec="hardware", **options), False).output
    assert output.encoder.codec.encoder == encoder and note in output.notes[-1]


@pytest.mark.parametrize("name", sorted(listed_encoders() & {"h264_vaapi", "hevc_vulkan"}))
def test_an_encoder_that_needs_frames_on_its_chip_is_refused_in_plain_words(clip, fill, name):
    with pytest.raises(FramefillError, match=f"cannot use {name}; it supports NVENC"):
        fill(clip, "out.mp4", codec=name)


def test_a_master_is_prores_unless_its_name_says_otherwise(tmp_path, fill):
    source = make_clip(tmp_path / "in.mp4", frames=2)
    unnamed, named = (fill(source, name, size="master").output for name in (None, "out.mp4"))
    assert (unnamed.suffix, open_source(unnamed).reader.codec) == (".mov", "prores")
    assert open_source(named).reader.codec == "h264"
    assert open_source(fill(unnamed, "small.mov", size="small").output).reader.codec == "hevc"  # of 10 bits


def test_a_size_chooses_the_profile_of_an_editing_codec(tmp_path):
    source = make_clip(tmp_path / "in.mov", "-c:v", "prores_aw", "-profile", 1, frames=2, size=(256, 120))
    for codec, profiles in {"prores": ["0", "1", "3"], "dnxhr": ["dnxhr_lb", "dnxhr_hqx", "dnxhr_hqx"]}.items():
        assert [encoder_for(source, "a.mov", codec=codec, size=size).options["profile"] for size in SIZES] == profiles


def test_a_size_reaches_a_stream(clip):
    def encoder(container, size):
        return plan_job(clip, "-", Settings.parse(container=container, size=size), False).output.encoder

    assert [encoder("ts", size).options["crf"] for size in SIZES] == ["24", "17", "10"]
    assert [encoder("mkv", size).codec.name for size in SIZES] == ["h264", "rawvideo", "rawvideo"]


@pytest.mark.parametrize("name", ["out.gif", "out.y4m", "out/"])
def test_a_format_of_one_size_refuses_a_small_one(clip, fill, name):
    with pytest.raises(FramefillError, match=r"cannot hold video of --size small; write to \.mkv"):
        fill(clip, name, size="small")


@pytest.mark.parametrize("size", [(160, 60), (65, 65), (3, 401)], ids=str)
def test_av1_takes_any_size_at_a_bit_rate(tmp_path, fill, size):
    source = make_clip(tmp_path / "in.y4m", "-pix_fmt", "yuv420p", frames=2, size=size)
    assert read_luma(fill(source, "out.mp4", codec="av1", bitrate="200k").output).shape == (4, *size[::-1])


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv410p", "yuva420p", "gbrp16le"])
@pytest.mark.parametrize("size", [(3, 401), (401, 3), (1, 401)], ids=str)
def test_ffv1_takes_thin_pictures(tmp_path, fill, size, pixels):
    source = make_clip(tmp_path / "in.nut", "-c:v", "rawvideo", "-pix_fmt", pixels, frames=2, size=size)
    assert np.array_equal(read_luma(fill(source, "out.mkv", lossless=True).output)[::2], read_luma(source))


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
        ({"size": "small", "encoder_options": ["qp=20"]}, "--size and -x qp both"),
        ({"bitrate": "1M", "lossless": True}, "--lossless and --bitrate both"),
        ({"bitrate": "1M", "encoder_options": ["b=2M"]}, "--bitrate and -x b both"),
        ({"size": "small", "codec": "ffv1"}, "--size does not apply to the codec ffv1; it is always lossless"),
        ({"size": "master", "codec": "speedhq"}, "--size does not apply"),
        ({"size": "small", "codec": "prores", "encoder_options": ["profile=hq"]}, "--size and -x profile both"),
        ({"encoder_options": ["qp=20", "maxrate=1M"]}, "constant quantiser"),
        ({"codec": "prores", "encoder_options": ["maxrate=1M"]}, "-x maxrate does not apply"),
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
