"""Interlaced, telecined and merely flagged video are told apart by their pictures."""

from fractions import Fraction

import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip, moving_luma, read_luma, write_y4m
from filling import error, run

from framefill.media import open_source

FILM = Fraction(24000, 1001)
LUMA = moving_luma(40)
CODEC = ["-c:v", "mpeg2video", "-q:v", 2]


def broadcast(folder, rate, filters):
    flags = [] if "setfield=prog" in filters else ["-flags", "+ilme+ildct"]
    ffmpeg("-i", write_y4m(folder / "in.y4m", LUMA, rate), "-vf", filters, *flags, *CODEC, folder / "in.ts")
    return folder / "in.ts"


@pytest.mark.parametrize(
    "filters",
    [
        "interlace=lowpass=off",
        "interlace=scan=bff:lowpass=off",
        "interlace=scan=bff:lowpass=off,setfield=tff",
        "interlace=lowpass=off,setfield=prog",
    ],
)
def test_interlaced_video_doubles_to_its_own_fields(tmp_path, fill, filters):
    done = fill(broadcast(tmp_path, 50, filters), "out.mkv", lossless=True)
    assert done.rate == 50
    assert not decoded(done.output)[0].interlaced_frame
    assert abs(read_luma(done.output).astype(float) - LUMA).mean() < 2.5


@pytest.mark.parametrize("filters", ["telecine,setfield=tff", "telecine=first_field=bottom,setfield=prog"])
def test_telecined_film_gets_its_frames_back(tmp_path, filters):
    source = open_source(broadcast(tmp_path, FILM, filters))
    frames = list(source.frames())
    assert (source.rate, [frame.time for frame in frames]) == (FILM, [n / FILM for n in range(40)])
    assert abs(np.stack([frame.planes[0] for frame in frames]).astype(float) - LUMA).mean(axis=(1, 2)).max() < 2


def test_progressive_video_that_is_merely_flagged_stays_whole(tmp_path):
    graphics = make_clip(tmp_path / "a.ts", "-vf", "setfield=tff", "-flags", "+ilme+ildct", *CODEC, size=(352, 288))
    for path in (graphics, broadcast(tmp_path, 25, "setfield=tff")):
        assert decoded(path)[0].interlaced_frame
        assert np.array_equal([frame.planes[0] for frame in open_source(path).frames()], read_luma(path))


def test_progressive_graphics_are_not_taken_for_fields(tmp_path):
    blocks = np.random.default_rng(0).integers(16, 235, (64, 32)).repeat(2, axis=0).repeat(2, axis=1)
    game = write_y4m(tmp_path / "game.y4m", np.stack([blocks[2 * n : 2 * n + 48] for n in range(40)]), 30)
    for pattern in (["-i", game], ["-f", "lavfi", "-i", "testsrc=rate=30:duration=2.5"]):
        ffmpeg(*pattern, "-preset", "veryfast", tmp_path / "in.mkv")
        assert open_source(tmp_path / "in.mkv").fields is None


@pytest.mark.parametrize("film_frames", [12, 48])
def test_film_and_video_on_one_disc_both_move_evenly(tmp_path, film_frames):
    truth = moving_luma(2 * film_frames * 5 // 2 + 140, 64, 96, step=1)
    write_y4m(tmp_path / "film.y4m", truth[: 5 * film_frames : 5], "24000/1001")
    write_y4m(tmp_path / "video.y4m", truth[5 * film_frames :: 2][:60], "60000/1001")
    graph = "[0]telecine[a];[1]interlace=lowpass=0[b];[a][b]concat=n=2,setfield=tff"
    disc = ["-r", "30000/1001", "-flags", "+ilme+ildct", "-c:v", "mpeg2video", "-q:v", 1, "in.mkv"]
    ffmpeg("-i", "film.y4m", "-i", "video.y4m", "-filter_complex", graph, *disc, cwd=tmp_path)
    result = read_luma(run(tmp_path / "in.mkv", fps=59.94, quality="fast").output)
    errors = error(result[:-4], truth[::2][: len(result) - 4])
    assert np.percentile(errors, 90) < 0.5 * error(truth[0], truth[2])
