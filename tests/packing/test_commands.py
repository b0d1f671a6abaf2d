import csv
import json
import random
import zlib

import cv2
import pytest
from clips import ffmpeg, moving_luma, read_luma, write_y4m

import framefill
from framefill.cli import run
from framefill.evaluation.rate_distortion import Point, bd_rate
from framefill.media import open_source


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_y4m(tmp_path_factory.mktemp("clip") / "$clip^$.y4m", moving_luma(13, step=0.7))


@pytest.fixture(scope="module")
def packed(clip):
    return framefill.pack(clip, clip.with_name("packed.mkv"), keep=0.5).output


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """Run a command that must fail in one line and leave nothing behind."""
    monkeypatch.chdir(tmp_path)

    def refuse(*arguments):
        before = set(tmp_path.iterdir())
        assert run([str(argument) for argument in arguments]) != 0
        (line,) = capsys.readouterr().err.splitlines()
        assert set(tmp_path.iterdir()) == before
        return line

    return refuse


def test_pack_then_unpack(clip, tmp_path, capsys):
    assert run(["pack", str(clip), "-o", str(tmp_path / "small.mkv"), "--keep", "7/13"]) == 0
    assert run(["unpack", str(tmp_path / "small.mkv")]) == 0
    said = capsys.readouterr().err
    assert "7 of 13 frames kept" in said and "13 frames (6 new)" in said
    assert len(read_luma(tmp_path / "small_24fps.mkv")) == 13


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o a.mp4", "must end in .mkv"),
        ("-o a.mkv --keep 2", "--keep must be"),
        ("-o a.mkv --keep half", "--keep must be"),
        ("-o a.mkv --min-psnr nan", "--min-psnr must be"),
        ("-o a.mkv --keep 0.5 --min-psnr 30", "give only one"),
        ("-o a.mkv --crf 30 --lossless", "give only one"),
        ("-o a.mkv --crf 60", "from 0 to 51"),
        ("-o a.mkv --codec none", "unknown codec"),
    ],
)
def test_bad_options_are_refused(clip, refusal, options, cause):
    assert cause in refusal("pack", clip, *options.split())


def test_pipes_and_existing_files_are_refused(clip, packed, refusal):
    assert "not a pipe" in refusal("pack", "-", "-o", "a.mkv")
    assert "use -y" in refusal("pack", clip, "-o", packed)
    assert "never replaced" in refusal("unpack", packed, "-o", packed, "-y")


def test_a_file_that_is_not_packed_is_refused(clip, refusal):
    ffmpeg("-i", clip, "plain.mkv")
    assert "not a packed file" in refusal("unpack", "plain.mkv")
    assert "not a packed file" in refusal("unpack", clip)
    assert "no such file" in refusal("unpack", "missing.mkv")


def test_a_newer_version_is_refused(packed, refusal, tmp_path):
    bitstream = open_source(packed).attachment("framefill.latents")
    body = b"\x02" + bitstream[1:-4]
    (tmp_path / "new.mkv").write_bytes(packed.read_bytes().replace(bitstream, body + zlib.crc32(body).to_bytes(4)))
    assert "version 2" in refusal("unpack", "new.mkv")


def test_a_copy_unpacks_but_a_new_encode_does_not(packed, refusal):
    ffmpeg("-i", packed, "-map", 0, "-c", "copy", "copy.mkv")
    ffmpeg("-i", packed, "-map", 0, "again.mkv")
    assert framefill.unpack("copy.mkv", "whole.y4m").tally.frames == 13
    assert "encoded again" in refusal("unpack", "again.mkv")


def test_damage_is_refused_or_changes_no_frame(packed, tmp_path):
    whole, data, rng = (
        read_luma(framefill.unpack(packed, tmp_path / "a.y4m").output),
        packed.read_bytes(),
        random.Random(0),
    )
    refused = 0
    for place in rng.sample(range(len(data)), 60):
        rest = bytes([data[place] ^ rng.randrange(1, 256)]) + data[place + 1 :] if place % 4 else b""
        (tmp_path / "damaged.mkv").write_bytes(data[:place] + rest)
        try:
            framefill.unpack(tmp_path / "damaged.mkv", tmp_path / "b.y4m", overwrite=True)
        except framefill.FramefillError:
            refused += 1
        else:
            assert read_luma(tmp_path / "b.y4m").tobytes() == whole.tobytes()
    assert refused > 30


def test_roundtrip_prints_and_saves_what_pack_gives(clip, tmp_path, capsys):
    saves = [part for suffix in ("csv", "json", "png") for part in ("-o", str(tmp_path / f"rates.{suffix}"))]
    assert run(["roundtrip", str(clip), "--method", "motion", "--crf", "30", "--crf", "40", *saves]) == 0
    table = capsys.readouterr().out
    assert all(name in table for name in ("plain h264", "even motion", "chosen motion", "+0.0%"))
    rows = json.loads((tmp_path / "rates.json").read_text())["results"]
    with (tmp_path / "rates.csv").open() as file:
        assert [int(row["bytes"]) for row in csv.DictReader(file)] == [row["bytes"] for row in rows]
    assert [row["kept"] for row in rows[:4]] == [13, 13, 7, 7]
    report = framefill.pack(clip, tmp_path / "packed.mkv", crf=40)
    assert (rows[-1]["bytes"], rows[-1]["psnr"], rows[1]["psnr"]) == pytest.approx(
        (report.bytes, report.psnr, report.plain_psnr)
    )
    assert cv2.imread(str(tmp_path / "rates.png")).std() > 10


def test_roundtrip_takes_the_first_frames_and_other_codecs(clip, refusal):
    result = framefill.roundtrip(clip, frames=3, crfs=[30], methods=[], against=["hevc"])
    assert (result.frames, [curve.name for curve in result.curves]) == (3, ["plain h264", "plain hevc"])
    assert "must end in" in refusal("roundtrip", clip, "-o", "rates.txt")
    assert "compares the codecs" in refusal("roundtrip", clip, "--against", "ffv1")


def test_bd_rate_is_the_change_in_bytes_at_equal_psnr():
    def curve(scale, psnrs):
        return [Point(0, 1, round(scale * 2 ** (psnr / 3)), psnr, psnr, 1) for psnr in psnrs]

    assert bd_rate(curve(100, [30, 33, 36, 39]), curve(80, [41, 38, 34, 32])) == pytest.approx(-20, abs=0.01)
    assert bd_rate(curve(100, [30, 33]), curve(80, [34, 36])) is None
    assert bd_rate(curve(100, [30, 30]), curve(80, [29, 36])) is None
