"""What a user asks of an encoder is done or refused, and colours survive every codec."""

import av
import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip

import framefill
from framefill.errors import FramefillError
from framefill.media import Output, codecs
from framefill.media.codecs import Encoding
from framefill.media.display import convert
from framefill.media.ffmpeg import listed_encoders
from framefill.media.reading.opening import open_source
from framefill.media.writing import output_plan
from framefill.media.writing.compact import plan_compact

GREEN = (32, 192, 64)


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    path = tmp_path_factory.mktemp("noisy") / "in.y4m"
    return make_clip(path, "-vf", "noise=alls=20:allf=t", frames=24, size=(128, 96))


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9", "vp8", "av1", "mpeg4"])
def test_a_bit_rate_takes_the_place_of_the_default_quality(noisy, fill, codec):
    small, large = (
        fill(noisy, f"{rate[-4:]}.mkv", codec=codec, factor=1, encoder_options=[rate]).output.stat().st_size
        for rate in ("b=100k", "-b:v=900k")
    )
    assert large > 2 * small


@pytest.mark.parametrize(
    ("option", "setting"), [("qp=31", b"qp=31"), ("crf=33", b"crf=33"), ("maxrate=90k", b"vbv_maxrate=90 ")]
)
def test_other_controls_reach_x264(noisy, fill, option, setting):
    assert setting in fill(noisy, "out.mp4", end="2f", encoder_options=[option]).output.read_bytes()


@pytest.mark.parametrize("codec", ["h264", "vp9", "vp8"])
def test_a_highest_bit_rate_caps_the_default_quality(noisy, fill, codec):
    free, capped = (
        fill(noisy, f"{len(options)}.mkv", codec=codec, factor=1, encoder_options=options).output.stat().st_size
        for options in ([], ["maxrate=100k"])
    )
    assert free > 2 * capped


@pytest.mark.parametrize("codec", ["h264", "prores"])
def test_colour_tags_may_be_given(noisy, fill, codec):
    tags = {"color_primaries": "bt709", "color_trc": "iec61966-2-1"}
    frame = decoded(fill(noisy, "out.mov", end="2f", codec=codec, encoder_options=tags).output)[0]
    assert (frame.color_primaries, frame.color_trc) == (1, 13)


def test_a_bit_rate_wins_over_the_tuning_of_packed_files(noisy, tmp_path):
    output = plan_compact(open_source(noisy), tmp_path / "a.mkv", Encoding(options=(("b", "50k"),)), False, "name")
    assert output.encoder.options["b"] == "50k" and "crf" not in output.encoder.options


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crf": 20, "encoder_options": ["b=1M"]}, "-x b and --crf both"),
        ({"crf": 20, "encoder_options": ["crf=30"]}, "give only one"),
        ({"lossless": True, "codec": "h264", "encoder_options": ["crf=30"]}, "--lossless and -x crf both"),
        ({"encoder_options": ["q=5"]}, "it takes -x b or crf or qp"),
        ({"codec": "prores", "encoder_options": ["b=1M"]}, "-x b does not apply"),
        ({"codec": "prores", "encoder_options": ["profile=best"]}, "one of proxy, lt, standard, hq"),
        ({"codec": "vp9", "encoder_options": ["preset=slow"]}, "-x preset does not apply"),
        ({"encoder_options": ["color_trc=bt709,hflip"]}, "must be a name"),
        ({"codec": "mpeg4", "crf": 20}, "--crf does not apply"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(noisy, fill, options, message):
    with pytest.raises(FramefillError, match=message):
        fill(noisy, "out.mkv", **options)


def green(path, matrix, primaries, transfer, size="256x120", pixels="yuv420p"):
    """Untagged, it has the matrix that players assume at its size."""
    real = matrix if matrix != 2 else 1 if size.startswith("1280") else 6
    tags = f"setparams=colorspace={matrix}:color_primaries={primaries}:color_trc={transfer}"
    chain = f"format=rgb24,scale=out_color_matrix={real}:out_range=tv,format={pixels},{tags}"
    ffmpeg("-f", "lavfi", "-i", f"color=0x20C040:{size}:d=0.04,{chain}", "-c:v", "ffv1", path)
    return path


def first_pixel(path):
    return list(ffmpeg("-i", path, "-frames:v", 1, "-vf", "format=rgb24,crop=1:1", "-f", "rawvideo", "-"))


@pytest.mark.parametrize(
    ("codec", "source", "tags"),
    [
        ("dnxhr", (6, 6, 6), (1, 6, 6)),
        ("dnxhr", (2, 2, 2), (1, 2, 2)),
        ("dnxhr", (2, 2, 2, "1280x120"), (1, 2, 2)),
        ("dnxhr", (9, 9, 16, "256x120", "yuv444p10le"), (1, 9, 16)),
        ("prores", (6, 6, 6), (6, 6, 1)),
        ("prores", (5, 5, 1), (6, 5, 1)),
        ("prores", (9, 9, 14), (9, 9, 1)),
        ("prores", (1, 1, 13), (1, 1, 13)),
        ("prores", (7, 7, 7), (7, 7, 7)),
        ("vp8", (1, 1, 1), (5, 1, 1)),
        ("vp8", (2, 2, 2, "1280x120"), (5, 2, 2)),
        ("speedhq", (1, 1, 1), (5, 1, 1)),
        ("mjpeg", (1, 1, 1), (5, 1, 1)),
        ("utvideo", (9, 9, 1), (1, 9, 1)),
    ],
    ids=str,
)
def test_colours_survive_codecs_whose_frames_state_their_own_tags(tmp_path, fill, codec, source, tags):
    result = fill(green(tmp_path / "in.mkv", *source), "out.mkv", codec=codec).output
    frame = decoded(result)[0]
    assert np.abs(np.subtract(first_pixel(result), GREEN)).max() <= 4
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == tags


@pytest.mark.parametrize(
    ("codec", "profile", "given", "stored"),
    [
        ("dnxhr", "dnxhr_lb", "yuv444p10le", "yuv422p"),
        ("dnxhr", "dnxhr_hqx", "yuv420p", "yuv422p10le"),
        ("dnxhr", "DNxHR HQX", "yuv420p", "yuv422p10le"),
        ("prores", "LT", "yuv444p", "yuv422p10le"),
        ("prores", "ProRes 422 HQ", "yuv444p", "yuv422p10le"),
        ("prores", "4444 XQ", "yuv420p", "yuv444p12le"),
        ("prores", "0", "yuv444p", "yuv422p10le"),
        ("prores", "4", "yuv420p", "yuv444p12le"),
    ],
)
def test_the_stored_form_follows_a_chosen_profile(tmp_path, fill, codec, profile, given, stored):
    source = green(tmp_path / "in.mkv", 1, 1, 1, pixels=given)
    result = fill(source, "out.mov", codec=codec, encoder_options={"profile": profile}).output
    assert decoded(result)[0].format.name == stored


def test_planes_are_converted_to_another_matrix_as_the_encoder_converts_them(tmp_path):
    old, new = (open_source(green(tmp_path / f"{matrix}.mkv", matrix, 1, 1)) for matrix in (1, 5))
    planes = convert(next(old.frames()).planes, old.reader.picture, new.reader.picture)
    assert np.allclose([p.mean() for p in planes], [p.mean() for p in next(new.frames()).planes], atol=1.5)


@pytest.mark.parametrize(
    ("codec", "pixels", "tag", "stored"),
    [
        ("prores", "yuv420p", "apch", "yuv422p10le"),
        ("dnxhr", "yuv420p", "AVdh", "yuv422p"),
        ("dnxhr", "yuv444p", "AVdh", "yuv444p10le"),
    ],
)
def test_a_file_for_editing_has_plain_sound_and_the_timecode(tmp_path, fill, codec, pixels, tag, stored):
    options = ["-pix_fmt", pixels, "-timecode", "10:00:00:05"]
    clip = make_clip(tmp_path / "in.mp4", *options, frames=3, size=(256, 120), sound=True)
    with av.open(fill(clip, "out.mov", codec=codec).output) as result:
        video, sound = result.streams.video[0], result.streams.audio[0]
        assert (video.codec_tag, video.format.name, video.metadata["timecode"]) == (tag, stored, "10:00:00:10")
        assert sound.codec.name == "pcm_s24le"
    done = fill(clip, "silent.mov", codec=codec, audio=False)
    with av.open(done.output) as result:
        assert (result.streams.audio, done.warnings) == ((), [])


def test_encoders_are_chosen_from_those_that_ffmpeg_lists(tmp_path, fill, monkeypatch):
    def codec_of(done):
        with av.open(done.output) as container:
            return container.streams.video[0].codec_context.codec.canonical_name

    monkeypatch.setattr(codecs, "listed_encoders", lambda: listed_encoders() - {"libsvtav1", "libvpx-vp9"})
    source = make_clip(tmp_path / "in.mp4", frames=2)
    assert codec_of(fill(source, "a.webm")) == codec_of(fill(source, "a.mp4", codec="av1")) == "av1"
    clear = make_clip(tmp_path / "clear.mov", "-c:v", "qtrle", "-vf", "format=yuva444p,lutyuv=a=99", frames=2)
    assert codec_of(done := fill(clear, "b.webm")) == "vp8"
    assert framefill.media.open_source(done.output).is_transparent()
    with pytest.raises(FramefillError, match="no encoder for vp9; --codec takes h264, hevc, vp8, av1"):
        fill(source, "c.webm", codec="vp9")


def test_brief_clips_of_one_kind_share_a_trial(tmp_path, fill, monkeypatch):
    trials = []
    monkeypatch.setattr(output_plan, "_passed_trials", set())
    monkeypatch.setattr(Output, "rehearse", lambda output: trials.append(output.source.path.name))
    for name, options in {"a.mp4": {}, "b.mp4": {}, "c.mp4": {"sound": True}, "d.mp4": {"rate": "1/20"}}.items():
        fill(make_clip(tmp_path / name, frames=2, **options), fps=1)
    assert trials == ["a.mp4", "c.mp4", "d.mp4"]
