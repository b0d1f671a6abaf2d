"""Image folders, animations and pipes, in and out."""

import signal
import subprocess
import sys
import time

import cv2
import imageio.v3 as iio
import numpy as np
import pytest
from clips import decoded, make_clip, moving_luma, read_luma, write_y4m
from PIL import ExifTags, Image, ImageSequence

from framefill.errors import FramefillError
from framefill.media import open_source
from framefill.media.display import upright

LUMA = moving_luma(11)
COLOURS = np.stack([LUMA, 255 - LUMA, LUMA // 2], axis=-1)


def write_folder(folder, images, suffix):
    folder.mkdir()
    for number, image in enumerate(images, 1):
        cv2.imwrite(str(folder / f"Shot %d_{number}{suffix}"), image)
    (folder / f"._Shot %d_1{suffix}").write_bytes(b"\0")
    (folder / "notes.txt").write_text("not an image")
    return folder


def in_order(folder):
    return sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name))


def read_folder(folder):
    return np.stack([cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in in_order(folder)])


def read_animation(path):
    """Frames, delays in milliseconds and loop count, by a decoder other than FFmpeg."""
    with iio.imopen(path, "r", plugin="pillow") as file:
        frames = np.stack(list(file.iter(mode="RGB")))
    with iio.imopen(path, "r", plugin="pillow") as file:
        tags = [(file.read(index=n), dict(file.metadata(index=n)))[1] for n in range(len(frames))]
    return frames, [tag["duration"] for tag in tags], tags[0].get("loop")


@pytest.mark.parametrize(
    ("suffix", "images"),
    [
        (".png", COLOURS),
        (".png", np.concatenate([COLOURS, LUMA[..., None]], axis=-1).astype(np.uint16) * 251),
        (".tif", COLOURS.astype(np.uint16) * 251),
        (".TIFF", LUMA),
        (".bmp", COLOURS),
        (".webp", COLOURS),
    ],
)
def test_folder_comes_back_in_natural_order_at_full_depth(tmp_path, fill, suffix, images):
    result = fill(write_folder(tmp_path / "in", images, suffix)).output
    assert [path.name for path in in_order(result)] == [f"Shot %d_{n:02}{suffix}" for n in range(1, 23)]
    assert np.array_equal(read_folder(result)[::2], images)


def test_jpeg_folder_stays_jpeg(tmp_path, fill):
    source = write_folder(tmp_path / "in", COLOURS[:9], ".jpg")
    originals = np.stack([cv2.imread(str(path)) for path in sorted(source.glob("S*.jpg"))])
    assert abs(read_folder(fill(source, "out/").output)[::2].astype(float) - originals).mean() < 2


def test_folder_becomes_a_video_that_plays_anywhere(tmp_path, fill):
    frames = decoded(fill(write_folder(tmp_path / "in", COLOURS, ".png"), "out.mp4", input_fps=10).output)
    assert (frames[0].format.name, frames[0].colorspace, frames[1].time) == ("yuv420p", 1, 0.05)
    assert abs(frames[0].to_ndarray(format="bgr24").mean(axis=(0, 1)) - COLOURS[0].mean(axis=(0, 1))).max() < 2


def test_broken_image_is_named(tmp_path, fill):
    source = write_folder(tmp_path / "in", COLOURS, ".png")
    (source / "Shot %d_7.png").write_bytes(b"")
    with pytest.raises(FramefillError, match=r"_7\.png"):
        fill(source)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_animation_keeps_its_frames_delays_and_loops(tmp_path, fill, suffix):
    images = COLOURS[:3] // 4 * 4
    iio.imwrite(tmp_path / f"in{suffix}", images, plugin="pillow", duration=[100, 200, 600], loop=3, lossless=True)
    frames, delays, loop = read_animation(fill(tmp_path / f"in{suffix}").output)
    assert (delays[:4], sum(delays), loop) == ([50, 50, 100, 100], 900, 3)
    assert np.array_equal(frames[::2], images)


def test_gif_has_no_delay_under_20_ms(tmp_path, fill):
    uneven = tmp_path / "uneven.gif"
    iio.imwrite(uneven, COLOURS[:6], plugin="pillow", duration=[100, 20, 100, 30, 100, 100])
    for source, milliseconds in ((make_clip(tmp_path / "fast.mp4", rate=30), 400), (uneven, 450)):
        _, delays, _ = read_animation(fill(source, f"{milliseconds}.gif").output)
        assert min(delays) >= 20
        assert sum(delays) == milliseconds


def test_y4m_passes_through_pipes(tmp_path, piped):
    given = write_y4m(tmp_path / "in.y4m", LUMA).read_bytes()
    (tmp_path / "out.y4m").write_bytes(piped("-", "-o", "-", "--method", "blend", input=given).stdout)
    assert np.array_equal(read_luma(tmp_path / "out.y4m")[::2], LUMA)


def test_plain_first_image_does_not_strip_the_rest(tmp_path, fill):
    deep = np.dstack([COLOURS[2], LUMA[2]]).astype(np.uint16) * 251
    results = read_folder(fill(write_folder(tmp_path / "in", [LUMA[0], COLOURS[1], deep], ".png")).output)
    assert np.array_equal(results[4], deep)
    assert abs(results[0] / 257 - np.dstack([LUMA[0]] * 3 + [np.full_like(LUMA[0], 255)])).max() < 1
    assert abs(results[2, ..., :3] / 257 - COLOURS[1]).max() < 1


def test_single_image_is_answered_with_the_way_to_do_it(tmp_path, fill):
    with pytest.raises(FramefillError, match="give their folder"):
        fill(make_clip(tmp_path / "one.jpg", frames=1))


def test_opaque_gif_gives_opaque_video(tmp_path, fill):
    source = make_clip(tmp_path / "in.gif", frames=3, rate=10)
    assert decoded(fill(source, "out.y4m").output)[0].format.name == "yuv444p"


@pytest.mark.skipif(sys.platform == "win32", reason="needs job control")
def test_pause_loses_nothing_from_an_unbuffered_pipe(tmp_path):
    luma = moving_luma(1, 600, 800)
    command = [sys.executable, "-u", "-m", "framefill", write_y4m(tmp_path / "in.y4m", luma), "-o", "-"]
    with subprocess.Popen([*command, "--method", "blend"], stdout=subprocess.PIPE) as process:
        start = process.stdout.read(1000)  # the first plane is now being written, and is too large for the pipe
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.1)
        process.send_signal(signal.SIGCONT)
        (tmp_path / "out.y4m").write_bytes(start + process.stdout.read())
    assert np.array_equal(read_luma(tmp_path / "out.y4m"), [luma[0], luma[0]])


@pytest.mark.parametrize("name", ["in.gif", "in.png", "in.webp"])
@pytest.mark.parametrize(("delays", "shown"), [([10] * 4, [100] * 4), ([0, 20, 10, 50], [100, 20, 100, 50])])
def test_very_short_delays_last_as_long_as_in_a_browser(tmp_path, name, delays, shown):
    first, *rest = (Image.fromarray(plane) for plane in moving_luma(4))
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=delays)
    source = open_source(tmp_path / name)
    assert [frame.duration * 1000 for frame in source.frames()] == shown
    assert source.warnings == []


@pytest.mark.parametrize("first", [0, 1, 4, 5])
@pytest.mark.parametrize(("suffix", "saving"), [("png", {}), ("jpg", {"quality": 100, "subsampling": "4:2:2"})])
def test_each_image_has_its_own_orientation(tmp_path, suffix, saving, first):
    turn, seen = Image.Transpose, Image.fromarray(moving_luma(1)[0]).convert("RGB")
    stored = [None, turn.FLIP_LEFT_RIGHT, turn.ROTATE_180, turn.FLIP_TOP_BOTTOM]
    stored += [turn.TRANSPOSE, turn.ROTATE_90, turn.TRANSVERSE, turn.ROTATE_270]
    for number, how in enumerate(stored):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = number + 1
        image = seen if how is None else seen.transpose(how)
        image.save(tmp_path / f"{(number - first) % 8}.{suffix}", exif=exif, **saving)
    source = open_source(tmp_path)
    pictures = [upright(frame.planes[0], source.reader.picture) for frame in source.frames()]
    assert np.abs(np.array(pictures, int) - moving_luma(1)).max() <= 2
    assert (len(pictures), source.notes) == (8, [])


@pytest.mark.parametrize(("rate", "frames", "name"), [(10, 6, "a.gif"), (30, 6, "a.gif"), (10, 6, "a.png")])
def test_animation_holds_a_pause_of_an_hour(tmp_path, fill, rate, frames, name):
    pause = ["-vf", "setpts='PTS+gte(N,3)*3600/TB'", "-fps_mode", "passthrough"]
    with Image.open(fill(make_clip(tmp_path / "in.mkv", *pause, frames=frames, rate=rate), name).output) as result:
        delays = [image.info["duration"] for image in ImageSequence.Iterator(result)]
    assert sum(delays) == pytest.approx(3600_000 + 1000 * frames / rate, abs=20)
    assert len(delays) < 100


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sizes its pipes")
def test_refusal_of_a_larger_pipe_does_no_harm(tmp_path, fill, monkeypatch):
    def refuse(*_):
        raise PermissionError

    source = make_clip(tmp_path / "in.mp4", frames=2)
    monkeypatch.setattr("fcntl.fcntl", refuse)
    assert len(decoded(fill(source).output)) == 4
