import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m

import framefill
from framefill import psnr
from framefill.media import open_source


def round_trip(clip, **options):
    report = framefill.pack(clip, clip.with_name("packed.mkv"), overwrite=True, **options)
    whole = clip.with_name("whole.mkv")
    return report, framefill.unpack(report.output, whole, lossless=True, overwrite=True, workers=1).output


def scores(clip, other):
    return np.array([psnr(*pair, 255) for pair in zip(read_luma(clip), read_luma(other), strict=True)])


def plain_x264(clip, crf):
    path = clip.with_name("plain.mkv")
    ffmpeg("-i", clip, "-fps_mode", "passthrough", "-c:v", "libx264", "-tune", "psnr", "-crf", crf, path)
    return scores(clip, path).mean(), path.stat().st_size


def noise(count):
    return np.random.default_rng(0).integers(16, 235, (count, 32, 32))


def test_smooth_motion_at_a_low_rate_takes_fewer_bytes(tmp_path):
    clip = write_y4m(tmp_path / "pan.y4m", moving_luma(49, 64, 96, step=0.7))
    report, whole = round_trip(clip, crf=36)
    measured = scores(clip, whole)
    assert (report.psnr, report.worst_psnr) == pytest.approx((measured.mean(), measured.min()))
    assert len(report.dropped) >= 24 and report.bytes == report.output.stat().st_size
    qualities, sizes = zip(*(plain_x264(clip, crf) for crf in (40, 34, 28)), strict=True)
    assert report.bytes < 0.9 * np.interp(report.psnr, qualities, sizes)

    times = read_times(whole)
    assert times == pytest.approx([n / 24 for n in range(49)], abs=0.001)
    assert read_times(report.output) == [time for n, time in enumerate(times) if n not in report.dropped]


@pytest.mark.parametrize("luma", [noise(1), noise(2), noise(9), np.full((3, 16, 16), 16)], ids=len)
def test_a_tiny_clip_is_no_larger_than_plain_x264(tmp_path, luma):
    clip = write_y4m(tmp_path / "tiny.y4m", luma)
    report, whole = round_trip(clip)
    quality, size = plain_x264(clip, 28)
    assert report.bytes <= size and scores(clip, whole).mean() >= quality


@pytest.mark.parametrize(("floor", "encoding"), [(33, {"crf": 26}), (36, {"lossless": True})])
def test_min_psnr_holds_for_every_frame_as_unpacked(tmp_path, floor, encoding):
    luma = moving_luma(25, step=1).astype(int)
    luma[[7, 16], 10:30, 20:40] += 20  # what no neighbour shows
    clip = write_y4m(tmp_path / "clip.y4m", luma)
    report, whole = round_trip(clip, min_psnr=floor, **encoding)
    assert len(report.dropped) >= 8 and not {7, 16} & set(report.dropped)
    assert scores(clip, whole)[report.dropped].min() >= floor


def test_a_flash_of_colour_is_not_dropped(tmp_path):
    tint = "color=gray:32x32,geq=lum=128:cb='if(eq(N,3),200,128)':cr=128"
    ffmpeg("-f", "lavfi", "-i", tint, "-frames:v", 25, clip := tmp_path / "clip.y4m")
    report = framefill.pack(clip, tmp_path / "packed.mkv", scenes="none")
    assert report.dropped and 3 not in report.dropped


def test_lossless_alone_drops_only_what_comes_back_exactly(tmp_path):
    luma = moving_luma(6, step=3).repeat(2, axis=0)
    report, whole = round_trip(write_y4m(tmp_path / "twos.y4m", luma), lossless=True)
    assert len(report.dropped) >= 5 and np.array_equal(read_luma(whole), luma)


def test_keep_gives_that_fraction_and_both_sides_of_a_cut(tmp_path):
    luma = np.concatenate([moving_luma(10, step=1), moving_luma(10, step=1, seed=1)])
    report, whole = round_trip(clip := write_y4m(tmp_path / "cut.y4m", luma), keep=0.4, lossless=True)
    assert len(report.dropped) == 12 and not {0, 9, 10, 19} & set(report.dropped)
    assert scores(clip, whole).min() > 32


def test_keep_goes_as_far_as_it_can_and_says_so(tmp_path):
    report = framefill.pack(write_y4m(tmp_path / "clip.y4m", moving_luma(5)), tmp_path / "packed.mkv", keep=0.1)
    assert report.dropped == [1, 2, 3] and "more frames were kept" in report.notes[0]


def test_latents_follow_parts_that_keep_their_own_time(tmp_path):
    steady = moving_luma(9, 64, 96, step=1)
    middle = np.hstack([steady[2][:, :48], steady[6][:, 48:]])
    clip = write_y4m(tmp_path / "clip.y4m", np.array([steady[0], middle, steady[8]]))
    report, whole = round_trip(clip, keep=2 / 3, lossless=True, scenes="none")
    assert report.dropped == [1] and scores(clip, whole)[1] > psnr(middle, steady[4], 255) + 10


def test_uneven_times_come_back(tmp_path):
    uneven = "settb=1/1000,setpts='N*40+7*mod(N*N,5)'"
    clip = make_clip(tmp_path / "clip.mkv", "-vf", uneven, "-fps_mode", "passthrough", "-enc_time_base", "1/1000")
    report, whole = round_trip(clip, keep=0.6)
    assert len(report.dropped) == 5 and read_times(whole) == read_times(clip)
    assert open_source(whole).duration == open_source(clip).duration
    with pytest.raises(framefill.FramefillError, match="every frame at its time"):
        framefill.unpack(report.output, tmp_path / "even.y4m")
    framefill.unpack(report.output, f"{tmp_path}/images/")
    assert len(list((tmp_path / "images").iterdir())) == 12


def test_sound_subtitles_chapters_and_colour_survive(tmp_path):
    (tmp_path / "words.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nHello\n")
    (tmp_path / "chapters").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=400\ntitle=One\n")
    more = ["-i", tmp_path / "words.srt", "-i", tmp_path / "chapters", "-c:a", "flac", "-pix_fmt", "yuv422p10le"]
    tags = "setparams=range=pc:colorspace=bt2020nc:color_primaries=bt2020:color_trc=arib-std-b67"
    clip = make_clip(tmp_path / "clip.mkv", *more, "-vf", tags, rate=Fraction(30000, 1001), sound=True)

    def contents(path):
        with av.open(str(path)) as file:
            packets = [(p.stream.type, p.pts, bytes(p)) for p in file.demux(audio=0, subtitles=0) if p.size]
            return sorted(packets), [c["metadata"] for c in file.chapters()], open_source(path).reader.picture

    report, whole = round_trip(clip, keep=0.6)
    assert report.dropped and contents(clip) == contents(report.output) == contents(whole)
    assert (
        open_source(whole).rate == Fraction(30000, 1001) and open_source(whole).attachment("framefill.latents") is None
    )


def test_transparency_survives(tmp_path):
    fade = "format=rgba,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a='4*X'"
    report, whole = round_trip(make_clip(tmp_path / "clip.mov", "-vf", fade, "-c:v", "png", frames=5), keep=0.6)
    assert len(report.dropped) == 2 and report.worst_psnr > 30
    for frame in decoded(whole):
        assert np.abs(frame.to_ndarray(format="rgba")[..., 3] - 4 * np.arange(64)).mean() < 2


def test_depth_is_never_lost_unasked(tmp_path):
    clip = make_clip(tmp_path / "clip.mkv", "-c:v", "ffv1", "-pix_fmt", "gray16le", frames=3)
    with pytest.raises(framefill.FramefillError, match="16 bits would become 12"):
        framefill.pack(clip, tmp_path / "packed.mkv")
    assert np.array_equal(read_luma(round_trip(clip, lossless=True)[1]), read_luma(clip))


@pytest.mark.parametrize(("codec", "method"), [("hevc", "lqr"), ("av1", "linear"), ("mpeg4", "blend")])
def test_other_codecs_and_methods(tmp_path, codec, method):
    clip = write_y4m(tmp_path / "clip.y4m", moving_luma(5, 64, 64, step=0.5))
    report, whole = round_trip(clip, keep=0.6, codec=codec, method=method)
    assert len(report.dropped) == 2 and scores(clip, whole).mean() == pytest.approx(report.psnr)


def test_any_number_of_workers_writes_the_same_file(tmp_path):
    clip = write_y4m(tmp_path / "clip.y4m", moving_luma(21, step=1))
    one, three = (framefill.pack(clip, tmp_path / f"{n}.mkv", keep=0.7, workers=n).output for n in (1, 3))
    assert one.read_bytes() == three.read_bytes()


def test_memory_does_not_hold_the_clip(tmp_path, monkeypatch):
    monkeypatch.setattr("framefill.packing.frame_selection.STRIDES", (2,))

    def peak(frames):
        clip = write_y4m(tmp_path / "clip.y4m", np.full((frames, 120, 160), 90))
        tracemalloc.start()
        try:
            round_trip(clip, keep=0.55, method="blend", scenes="none", workers=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, short, long = map(peak, (3, 21, 81))  # The first run pays for imports.
    assert long - short < 10 * 120 * 160
