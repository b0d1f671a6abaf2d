"""Recordings whose sound or pictures change their format on the way."""

import av
import numpy as np
import pytest
from clips import decoded, ffmpeg
from PIL import Image

from framefill.media import open_source
from framefill.media.display import to_rgb


def broadcast(path, parts, codec="ac3"):
    """Its sound has (seconds, channels, sample rate) parts, with a beep in the middle of each second."""
    start, sound = 0, b""
    for seconds, channels, rate in parts:
        beeps = f"aevalsrc='0.8*sin(6000*t)*between(mod(t+{start},1),0.5,0.55)':s={rate}:d={seconds}"
        ticks = ["-output_ts_offset", 1 + start, "-f", "mpegts", "-"]
        pictures = ["-f", "lavfi", "-i", f"color=gray:32x32:r=25:d={seconds}", "-c:v", "mpeg2video"]
        sound += ffmpeg("-f", "lavfi", "-i", beeps, *pictures, "-ac", channels, "-c:a", codec, *ticks)
        start += seconds
    path.write_bytes(sound)
    return path


def heard(path):
    """When the beeps begin, counted from the first picture, and all the formats of the sound."""
    with av.open(path) as file:
        frames = list(file.decode(audio=0))
    loud = [f.time + np.flatnonzero(abs(floats(f)).max(0) > 0.2) / f.sample_rate for f in frames]
    loud = np.concatenate(loud) - decoded(path)[0].time
    return loud[np.diff(loud, prepend=-9) > 0.3].tolist(), {(f.layout.nb_channels, f.sample_rate) for f in frames}


def floats(frame):
    return av.AudioResampler("fltp").resample(frame)[0].to_ndarray()


@pytest.fixture(scope="module")
def surround(tmp_path_factory):
    parts = [(0.96, 2, 32000), (1.2, 6, 48000), (0.84, 1, 44100)]
    return broadcast(tmp_path_factory.mktemp("surround") / "in.ts", parts)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("out.mp4", {"slow": 2}),
        ("out.mkv", {"slow": 1.05}),
        ("out.mp4", {"slow": 2, "pitch": "tape"}),
        ("out.webm", {}),
        ("out.mov", {"size": "master"}),
    ],
    ids=str,
)
def test_encoded_sound_keeps_its_times_and_its_fullest_format(surround, fill, name, options):
    done = fill(surround, name, **options)
    beeps, formats = heard(done.output)
    assert np.divide(beeps, options.get("slow", 1)) == pytest.approx([0.5, 1.5, 2.5], abs=0.03)
    assert formats == {(6, 48000)}
    assert any("changes its format on the way" in note for note in done.notes)


@pytest.mark.parametrize(("part", "format"), [({"end": 0.8}, (2, 32000)), ({"start": 2.2}, (1, 44100))], ids=str)
def test_only_the_sound_in_the_range_counts(surround, fill, part, format):
    assert heard(fill(surround, "out.mp4", slow=2, **part).output)[1] == {format}


def test_changing_aac_is_copied_only_where_each_packet_keeps_its_header(tmp_path, fill):
    source = broadcast(tmp_path / "in.ts", [(0.96, 2, 32000), (1.04, 6, 48000)], "aac")
    assert heard(fill(source, "out.mp4").output)[1] == {(6, 48000)}
    assert heard(fill(source, "slow.mp4", slow=2).output)[0] == pytest.approx([1, 3], abs=0.03)
    assert heard(fill(source, "out.ts").output)[1] == {(2, 32000), (6, 48000)}


def recording(path, parts, *options, jumps=False):
    """Its pictures are green, in (frames, size, filters) parts."""
    start, data = 0, b""
    for frames, size, filters in parts:
        source = f"color=0x20C040:{size}:r=25,trim=end_frame={frames},format=rgb24,{filters}"
        offset = 1 + start / 25 * (not jumps)
        data += ffmpeg("-f", "lavfi", "-i", source, *options, "-g", 4, "-output_ts_offset", offset, "-f", "mpegts", "-")
        start += frames
    path.write_bytes(data)
    return path


def shown(path):
    source = open_source(path)
    return [to_rgb(frame.planes, source.reader.picture) for frame in source.frames()]


def shape(image):
    """Width over height of what is not black."""
    green = image[..., 1] > 100
    return green.any(0).sum() / green.any(1).sum()


NARROW, WIDE = "setdar=4/3,format=yuv420p", "setdar=16/9,format=yuv420p"


@pytest.mark.parametrize("jumps", [False, True])
@pytest.mark.parametrize("codec", ["mpeg2video -bf 2", "libx264"])
def test_every_frame_keeps_its_shape(tmp_path, fill, codec, jumps):
    parts = [(6, "128x96", NARROW), (20, "128x96", WIDE), (6, "128x96", "setdar=2.21,format=yuv420p")]
    done = fill(recording(tmp_path / "in.ts", parts, "-c:v", *codec.split(), jumps=jumps), "out.mp4", factor=1)
    images = shown(done.output)
    assert [*map(shape, images)] == pytest.approx([4 / 3] * 6 + [16 / 9] * 20 + [2.21] * 6, rel=0.03)
    assert (images[10][..., 1] > 100).all()
    assert any("black bars" in note for note in done.notes)


@pytest.mark.parametrize("start", [0.8, "20f"])
def test_a_range_takes_the_shape_that_it_has(tmp_path, fill, start):
    source = recording(tmp_path / "in.ts", [(20, "64x48", NARROW), (6, "128x96", WIDE)], "-c:v", "mpeg2video")
    done = fill(source, "out.mp4", start=start)
    picture = open_source(done.output).reader.picture
    assert (picture.width, picture.display_aspect) == (128, pytest.approx(16 / 9))


def tagged(matrix, range="tv"):
    return f"scale=out_color_matrix={matrix}:out_range={range},format=yuv420p,setparams=color_primaries=1:color_trc=1"


@pytest.mark.parametrize("opening", [tagged(6), tagged(1, "pc")])
def test_colours_look_the_same_after_their_tags_change(tmp_path, fill, opening):
    source = recording(tmp_path / "in.ts", [(4, "64x48", opening), (12, "64x48", tagged(1))], "-c:v", "libx264")
    done = fill(source, "out.mp4", factor=1)
    assert np.abs(np.subtract(shown(done.output), (32, 192, 64))).mean((1, 2, 3)).max() < 4
    assert decoded(done.output)[0].colorspace == 1


def test_hdr_in_a_programme_without_it_is_converted(tmp_path):
    hdr = f"{tagged(1)},zscale=m=2020_ncl:p=2020:t=smpte2084:npl=203,format=yuv420p"
    source = recording(tmp_path / "in.ts", [(4, "16x14", hdr), (12, "16x14", tagged(1))], "-c:v", "libx264")
    assert np.abs(np.subtract(shown(source)[0], (32, 192, 64))).mean() < 12


def test_an_image_of_another_shape_keeps_it(tmp_path):
    for number, size in enumerate([(64, 48), (48, 96)]):
        Image.new("RGB", size, (32, 192, 64)).save(tmp_path / f"{number}.png")
    assert [*map(shape, shown(tmp_path))] == pytest.approx([4 / 3, 1 / 2])
