"""The tags of phones and cameras stay where programs look for them, and those that are lost are named."""

import struct
from functools import partial

import av
import numpy as np
import pytest
from clips import ffmpeg, make_clip, read_luma

import framefill
from framefill.media.writing import quicktime
from framefill.media.writing.quicktime import Box, read_movie

PLACE = "+10.1234+020.5678/"
XYZ = b"\xa9xyz"


def tagged(path, *options, **tags):
    pairs = [part for name, value in tags.items() for part in ("-metadata", f"{name}={value}")]
    return make_clip(path, *pairs, *options, frames=3, sound=True)


def tags_in(path):
    with av.open(path) as container:
        return {
            name.lower(): value for part in (*container.streams, container) for name, value in part.metadata.items()
        }


@pytest.fixture(scope="module")
def phone(tmp_path_factory):
    """With a key that is a number, a box of its maker's own, and a key on its video track."""
    path = tagged(tmp_path_factory.mktemp("phone") / "in.mp4", "-f", "mov", "-brand", "mp42", location=PLACE, make="M")

    def edit(movie):
        rate = bytes(Box(b"data", struct.pack(">IIf", 23, 0, 30)))
        quicktime.add_keys({"com.android.capture.fps": rate, "com.android.version": quicktime.as_key("14")}, movie)
        quicktime.add_keys({"lens": quicktime.as_key("wide")}, movie.find(b"trak")[0])
        movie.find(b"udta")[0].children.append(Box(b"smta", b"private"))

    quicktime.edit_movie(path, edit)
    return path


@pytest.mark.parametrize("name", ["out.mp4", "out.mov"])
def test_a_phones_boxes_and_keys_stay_in_their_places(phone, fill, name):
    done = fill(phone, name)
    old, new = read_movie(phone), read_movie(done.output)
    for path in ([b"udta", XYZ], [b"udta", b"smta"], [b"udta", b"\xa9mak"], [b"meta"], [b"trak", b"meta"]):
        assert new.find(*path) == old.find(*path) != []
    assert (new.find(b"udta", b"loci"), done.warnings) == ([], [])
    data = done.output.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert ffmpeg("-i", done.output, "-vn", "-f", "md5", "-") == ffmpeg("-i", phone, "-vn", "-f", "md5", "-")


@pytest.mark.parametrize("name", ["out.mov", "out.mkv"])
def test_a_date_in_both_the_header_and_a_key_is_kept(tmp_path, fill, name):
    tags = {"creation_time": "2021-07-04T10:20:30Z", "com.apple.quicktime.make": "Maker"}
    result = fill(tagged(tmp_path / "in.mov", "-movflags", "use_metadata_tags", **tags), name).output
    assert tags_in(result)["creation_time"] == "2021-07-04T10:20:30.000000Z"
    if name == "out.mov":
        movie = read_movie(result)
        assert (movie.find(b"udta", b"meta"), [*quicktime.keys_in(movie)]) == ([], ["com.apple.quicktime.make"])


def test_a_tag_in_two_places_is_not_doubled(tmp_path, fill):
    source = tagged(tmp_path / "in.mov", title="Ours")
    quicktime.edit_movie(source, partial(quicktime.add_keys, {"title": quicktime.as_key("Ours")}))
    assert tags_in(fill(source, "out.mkv").output)["title"] == "Ours"


@pytest.mark.parametrize("name", ["out.mov", "out.mp4", "out.mkv"])
def test_a_reel_keeps_its_name(tmp_path, fill, name):
    done = fill(tagged(tmp_path / "in.mov", "-timecode", "01:00:00:01", "-metadata:s:v", "reel_name=A001C003"), name)
    tags = tags_in(done.output)
    assert (tags["reel_name"], tags["timecode"], done.warnings) == ("A001C003", "01:00:00:02", [])


def test_tags_that_did_not_arrive_are_named(tmp_path, fill):
    source = tagged(tmp_path / "in.mkv", "-metadata:s:a", "mood=calm", title="A;B=\\\n#", rating="5")
    assert fill(source, "out.ts").warnings == [
        "these tags are not carried: RATING, title",
        "these tags of tracks are not carried: MOOD",
    ]
    done = fill(source, "out.mp4")
    assert (tags_in(done.output)["rating"], tags_in(done.output)["title"]) == ("5", "A;B=\\\n#")
    assert done.warnings == ["these tags of tracks are not carried: MOOD"]
    assert fill(source, "out.mkv").warnings == []


def test_offsets_grow_where_the_movie_box_pushes_them_past_32_bits(tmp_path, monkeypatch):
    clip = make_clip(tmp_path / "in.mp4", sound=True)
    frames = read_luma(clip)
    monkeypatch.setattr(quicktime, "LONGEST_32_BIT_FILE", 0)
    monkeypatch.setattr(quicktime, "BLOCK_BYTES", 1000)
    quicktime.put_movie_first(clip)
    assert b"co64" in clip.read_bytes() and np.array_equal(read_luma(clip), frames)


@pytest.mark.parametrize(("name", "is_xmp"), [("be7acfcb97a942e89c71999491e3afac", True), ("00" * 16, False)])
def test_xmp_in_a_uuid_box_is_named(tmp_path, name, is_xmp):
    clip, content = make_clip(tmp_path / "in.mp4", frames=2), b"uuid" + bytes.fromhex(name) + b"<x:xmpmeta/>"
    clip.write_bytes(clip.read_bytes() + (4 + len(content)).to_bytes(4) + content)
    assert ["XMP" in text for text in framefill.interpolate(clip, tmp_path / "out.mp4", method="blend").warnings] == [
        True
    ] * is_xmp
