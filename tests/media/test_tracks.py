"""Sound, subtitles, chapters, attachments, cover art and tags come through."""

from fractions import Fraction

import av
import pytest
from av.stream import Disposition
from clips import ffmpeg, make_clip, read_times

from framefill.errors import FramefillError
from framefill.media import Request, open_source, plan_output
from framefill.media.timecode import convert_timecode

SUBTITLES = "1\n00:00:00,200 --> 00:00:00,700\nGrüße\n\n2\n00:00:01,200 --> 00:00:01,600\nBye\n"
CHAPTERS = ";FFMETADATA1\ntitle=A film\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1\nSTART={n}\nEND={n + 1}\ntitle=Part \\= {n}\n" for n in (0, 1)
)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    (folder / "lines.srt").write_text(SUBTITLES, encoding="utf-8")
    (folder / "chapters.txt").write_text(CHAPTERS)
    return make_clip(
        folder / "film.mkv",
        *("-i", folder / "lines.srt", "-i", folder / "chapters.txt", "-map_metadata", 3),
        *("-map", 0, "-map", 1, "-map", 1, "-map", 2, "-c:a:0", "flac", "-c:a:1", "ac3", "-c:s", "srt"),
        *("-metadata:s:v", "title=Main", "-metadata:s:a:0", "language=jpn", "-metadata:s:a:1", "language=deu"),
        *("-metadata:s:s", "language=fra", "-disposition:a:1", "default", "-disposition:s", "forced"),
        frames=48,
        sound=True,
    )


FONT_TAGS = ("-metadata:s:t", "mimetype=font/ttf", "-metadata:s:t", "filename=font.ttf")


def tracks(path):
    with av.open(path) as container:
        return [(s.type, s.name, s.language, int(s.disposition), s.metadata.get("title")) for s in container.streams]


def payloads(path, index):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(container.streams[index]) if packet.size]


def subtitles(path):
    return ffmpeg("-copyts", "-i", path, "-map", "0:s", "-f", "srt", "-").decode().replace("\r", "").strip()


def chapters(path):
    with av.open(path) as container:
        return [(float(c["start"] * c["time_base"]), c["metadata"]["title"]) for c in container.chapters()]


def test_every_track_is_copied_with_its_flags(film, fill):
    result = fill(film, "out.mkv").output
    assert tracks(result) == tracks(film)
    assert all(payloads(result, index) == payloads(film, index) for index in (1, 2, 3))
    assert (subtitles(result), chapters(result)) == (subtitles(film), chapters(film))
    with av.open(result) as container:
        assert container.metadata["title"] == "A film"


@pytest.mark.parametrize(
    ("name", "codecs"), [("out.mp4", ["flac", "ac3", "mov_text"]), ("out.webm", ["opus", "opus", "webvtt"])]
)
def test_tracks_that_a_container_cannot_hold_are_converted(film, fill, name, codecs):
    done = fill(film, name)
    assert [track[1:3] for track in tracks(done.output)[1:4]] == list(zip(codecs, ["jpn", "deu", "fra"], strict=True))
    assert "Grüße" in subtitles(done.output)
    assert [title for _, title in chapters(done.output)] == ["Part = 0", "Part = 1"]
    assert any("subtitle track 3" in note for note in done.notes)


@pytest.mark.parametrize("name", ["out.mkv", "out.mp4"])
def test_subtitles_and_chapters_follow_slow_motion_and_cuts(film, fill, name):
    result = fill(film, name, slow=3, start=0.5, end=1.5).output
    assert "00:00:00,000 --> 00:00:00,600\nGrüße" in subtitles(result)
    assert "00:00:02,100 --> 00:00:03,000\nBye" in subtitles(result)
    assert chapters(result) == [(0, "Part = 0"), (1.5, "Part = 1")]
    with av.open(result) as container:
        assert container.duration == pytest.approx(3e6, abs=1e5)


def test_attachments_are_kept_or_the_job_names_a_container_that_can(tmp_path, fill):
    (tmp_path / "font.ttf").write_bytes(b"glyphs")
    source = make_clip(tmp_path / "in.mkv", "-attach", tmp_path / "font.ttf", *FONT_TAGS)
    assert open_source(fill(source).output).attachment("font.ttf") == b"glyphs"
    with pytest.raises(FramefillError, match=r"font\.ttf.*write to \.mkv"):
        fill(source, "out.mp4")


def test_attachment_is_added_and_left_out_again(tmp_path):
    def rewrite(path, name, attachment=None, **options):
        source = open_source(path)
        output = plan_output(source, tmp_path / name, Request(rate=source.rate, constant_rate=False, **options))
        with output.chunk_writer(tmp_path / "pictures") as writer:
            for frame in source.frames():
                if frame.time * 24 % 3 != 1:
                    writer.write(frame)
        output.join([(tmp_path / "pictures", Fraction(0))], source.duration, attachment)
        return open_source(output.path)

    packed = rewrite(make_clip(tmp_path / "in.mp4", sound=True), "packed.mkv", attachment=("latents", b"\0\1\2"))
    assert packed.attachment("latents") == b"\0\1\2"
    assert packed.frame_times() == pytest.approx([Fraction(n, 24) for n in range(12) if n % 3 != 1], abs=0.001)
    assert rewrite(packed.path, "unpacked.mp4", without_attachment="latents").attachment("latents") is None


def test_cover_art_stays_cover_art(tmp_path, fill):
    cover = make_clip(tmp_path / "cover.jpg", frames=1, size=(128, 96))
    options = ["-i", cover, "-map", 0, "-map", 1, "-c:v:0", "libx264", "-c:v:1", "copy"]
    source = make_clip(tmp_path / "in.mp4", *options, "-disposition:v:1", "attached_pic")
    for name in ("a.mkv", "b.mkv", "c.mp4"):
        source = fill(source, name).output
        assert tracks(source)[1][3] & Disposition.attached_pic
        assert payloads(source, 1) == [cover.read_bytes()]


def test_main_video_is_filled_and_the_other_copied(tmp_path, fill):
    options = ["-filter_complex", "split[main][b];[b]scale=32:24[inset]", "-map", "[inset]", "-map", "[main]"]
    source = make_clip(tmp_path / "in.mkv", *options, "-disposition:0", 0)
    result = fill(source).output
    assert len(read_times(result)) == 24
    assert payloads(result, 1) == payloads(source, 0)


def test_tags_of_a_phone_and_a_timecode_are_kept(tmp_path, fill):
    tags = {"com.apple.quicktime.make": "Maker", "com.apple.quicktime.location.ISO6709": "+01.0-002.0/"}
    options = [part for item in tags.items() for part in ("-metadata", "=".join(item))]
    done = fill(make_clip(tmp_path / "in.mov", *options, "-movflags", "use_metadata_tags", "-timecode", "01:00:00:12"))
    with av.open(done.output) as container:
        assert tags.items() <= container.metadata.items()
        assert container.streams.video[0].metadata["timecode"] == "01:00:00:24"
    assert not any("track" in note for note in done.notes + done.warnings)


@pytest.mark.parametrize(
    ("label", "rate", "later_by", "new_rate", "expected"),
    [
        ("10:00:59:20", 25, 1, 50, "10:01:00:40"),
        ("01:00:00:12", "24000/1001", 0, 60, "01:00:00:30"),
        ("00:00:59;29", "30000/1001", "1001/30000", "60000/1001", "00:01:00;04"),
        ("00:09:59;29", "30000/1001", "1001/30000", "60000/1001", "00:10:00;00"),
        ("01:00:00;00", "30000/1001", 0, 50, "01:00:00:00"),
    ],
)
def test_timecode_names_the_same_moment(label, rate, later_by, new_rate, expected):
    assert convert_timecode(label, Fraction(rate), Fraction(later_by), Fraction(new_rate)) == expected


def test_time_of_recording_is_kept(tmp_path, fill):
    with av.open(
        fill(make_clip(tmp_path / "in.mp4", "-metadata", "creation_time=2020-02-03T04:05:06Z")).output
    ) as file:
        assert file.metadata["creation_time"].startswith("2020-02-03T04:05:06")


def test_tracks_left_behind_are_named(tmp_path, fill):
    (tmp_path / "private").write_bytes(b"telemetry")
    data = ["-f", "data", "-i", tmp_path / "private", "-map", 0, "-map", 1, "-map", 2]
    source = make_clip(tmp_path / "in.ts", *data, sound=True)
    assert any("data track 2" in note for note in fill(source, "out.mp4").warnings)
    assert any("not carried: audio" in note for note in fill(source, "out.y4m").warnings)


@pytest.mark.parametrize(("name", "start", "frames"), [("out.mp4", 0.25, 6), ("out.webm", None, 12)])
def test_further_video_that_cannot_be_copied_is_encoded(tmp_path, fill, name, start, frames):
    done = fill(make_clip(tmp_path / "in.mp4", "-map", 0, "-map", 0), name, start=start, slow=2)
    with av.open(done.output) as container:
        times = [frame.time for frame in container.decode(video=1)]
    assert times == pytest.approx([n / 12 for n in range(frames)], abs=0.001)
    assert any("video track 1" in note for note in done.notes)


def test_still_cover_of_an_animated_avif_is_not_the_main_video(tmp_path, needs_encoder):
    needs_encoder("libsvtav1")
    assert open_source(make_clip(tmp_path / "in.avif", "-c:v", "libsvtav1", frames=3, size=(64, 64))).frame_count == 3


def test_subtitles_in_a_legacy_encoding_are_copied_but_never_thinned(tmp_path, fill):
    (tmp_path / "old.srt").write_text(SUBTITLES.replace("Grüße", "Hi").replace("Bye", "Grüße"), encoding="latin-1")
    source = make_clip(tmp_path / "in.mkv", "-i", tmp_path / "old.srt", "-c:s", "copy", frames=48)
    assert payloads(fill(source).output, 1) == payloads(source, 1)
    with pytest.raises(FramefillError, match=r"not UTF-8; write to \.mkv"):
        fill(source, "out.mp4")


def test_tags_that_are_not_utf8_do_no_harm(tmp_path, film, fill):
    data = film.read_bytes().replace(b"A film", b"A f\xeflm").replace(b"Part = 0", b"P\xe4rt = 0")
    (tmp_path / "in.mkv").write_bytes(data)
    result = fill(tmp_path / "in.mkv").output
    assert b"A f\xeflm" in result.read_bytes()
    assert [chapter.tags["title"][2:] for chapter in open_source(result).reader.contents.chapters] == [
        "rt = 0",
        "rt = 1",
    ]


@pytest.mark.parametrize(("seconds", "with_lines"), [(8, True), (290, False), (5000, True), (40000, False)])
def test_mp4_chapters_and_subtitles_keep_their_times(tmp_path, fill, seconds, with_lines):
    marks = [0, 1, seconds - 2, seconds]
    listed = (f"[CHAPTER]\nTIMEBASE=1/1\nSTART={marks[n]}\nEND={marks[n + 1]}\ntitle={n}\n" for n in range(3))
    (tmp_path / "chapters.txt").write_text(";FFMETADATA1\n" + "".join(listed))
    late = "{:02}:{:02}:{:02}".format(*divmod(marks[2] // 60, 60), marks[2] % 60)
    (tmp_path / "lines.srt").write_text(f"1\n00:00:00,100 --> 00:00:00,600\nA\n\n2\n{late},000 --> {late},500\nB\n")
    lines = ["-i", tmp_path / "lines.srt"] * with_lines
    options = ["-i", tmp_path / "chapters.txt", *lines, "-f", "lavfi", "-i", "sine=d=1:r=44100"]
    result = fill(make_clip(tmp_path / "in.mkv", *options, frames=4, rate=f"4/{seconds}"), "out.mp4").output
    with av.open(result) as container:
        starts = [float(chapter["start"] * chapter["time_base"]) for chapter in container.chapters()]
    assert starts == pytest.approx(marks[:-1], abs=0.03)
    if with_lines:
        assert f"{late},0" in ffmpeg("-copyts", "-i", result, "-map", "0:s:0", "-f", "srt", "-").decode()


@pytest.mark.parametrize("name", ["in.mkv", "in.mp4", "in.ts", "in.flv"])
def test_sound_that_outlasts_the_pictures_tells_its_end(tmp_path, name):
    contents = open_source(make_clip(tmp_path / name, "-f", "lavfi", "-i", "sine=d=2", frames=4)).reader.contents
    assert contents.others[0].end - contents.start == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    ("name", "options", "stored"),
    [
        ("in.AVI", "-c:v mjpeg -pix_fmt yuvj422p -c:a pcm_s16le", ("h264", "420p")),
        ("in.mov", "-c:v png -c:a pcm_s16be", ("h264", "420p")),
        ("in.mp4", "-c:v libx265 -crf 50 -c:a mp3", ("h264", "420p")),
        ("in.mkv", "-c:v ffv1 -pix_fmt yuv411p -c:a ac3", ("h264", "420p")),
        ("in.mov", "-c:v prores_aw -c:a aac", ("hevc", "420p10le")),
    ],
)
def test_the_container_mp4_holds_what_phones_play(tmp_path, fill, name, options, stored):
    done = fill(make_clip(tmp_path / name, *options.split(), frames=3, sound=True), container="mp4", size="small")
    with av.open(done.output) as result:
        video, sound = result.streams
        assert (done.output.name, video.name, sound.name) == ("in_48fps.mp4", stored[0], "aac")
        assert video.codec_context.format.name.endswith(stored[1])
    assert not any("lossless" in warning for warning in done.warnings)


def test_the_container_mp4_leaves_out_what_it_cannot_hold(tmp_path, fill):
    (tmp_path / "font.ttf").write_bytes(b"glyphs")
    source = make_clip(tmp_path / "in.mkv", "-attach", tmp_path / "font.ttf", *FONT_TAGS)
    assert fill(source, container="mp4").warnings == ["attachment track 1 (font.ttf) cannot be carried"]
    assert fill(source, container="mkv").output.name == "in_48fps.mkv"
    for name, container, message in [("a.mov", "mp4", "must end in .mp4"), ("a.mkv", "nut", "only for a stream")]:
        with pytest.raises(FramefillError, match=message):
            fill(source, name, container=container)
