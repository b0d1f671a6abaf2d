"""EXIF, XMP and text stay where the output can hold them, and are named anywhere else."""

import av
import numpy as np
import pytest
from clips import moving_luma
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

IMAGES = [Image.fromarray(luma).convert("RGB") for luma in moving_luma(3)]
WORKFLOW = 'workflow:{"nodes": [1]}'
LONG_WORKFLOW = '{"text": "a 狐;\\n"},' * 10000


def exif():
    tags = Image.Exif()
    tags[ExifTags.Base.Make] = WORKFLOW
    return tags


def text():
    info = PngImagePlugin.PngInfo()
    info.add_text("prompt", "a fox")
    info.add(b"comf", WORKFLOW.encode(), after_idat=True)
    return info


def animation(path, images=IMAGES, **options):
    images[0].save(path, save_all=True, append_images=images[1:], duration=100, **options)
    return path


@pytest.mark.parametrize("images", [IMAGES, IMAGES[:1] * 2], ids=["moving", "still"])
def test_webp_keeps_exif_xmp_and_profile(tmp_path, fill, images):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    source = animation(tmp_path / "in.webp", images, exif=exif(), xmp=b"<odd/> ", icc_profile=profile, lossless=True)
    done = fill(source, "out.webp")
    with Image.open(done.output) as result:
        assert (result.getexif()[ExifTags.Base.Make], result.info["xmp"]) == (WORKFLOW, b"<odd/> ")
        assert (result.info["icc_profile"], done.warnings) == (profile, [])
        assert np.array_equal(result.convert("RGB"), images[0])
    assert fill(source, "out.mkv").warnings == ["these image metadata are not carried: EXIF, ICC profile, XMP"]


def test_png_keeps_text_and_private_chunks(tmp_path, fill):
    done = fill(animation(tmp_path / "in.png", pnginfo=text()), "out.png")
    with Image.open(done.output) as result:
        assert (result.text, result.n_frames, done.warnings) == ({"prompt": "a fox"}, 6, [])
        assert result.private_chunks[0][:2] == (b"comf", WORKFLOW.encode())


def test_gif_comment_is_named(tmp_path, fill):
    assert fill(animation(tmp_path / "in.gif", comment="mine"), "out.gif").warnings[0].endswith(": comment")


@pytest.mark.parametrize(("suffix", "names"), [("png", "EXIF"), ("jpg", "EXIF"), ("webp", "EXIF")])
def test_what_any_image_of_a_folder_holds_is_named(tmp_path, fill, suffix, names):
    (tmp_path / "in").mkdir()
    for number, image in enumerate(IMAGES):
        image.save(tmp_path / f"in/{number}.{suffix}", **({"exif": exif(), "pnginfo": text()} if number else {}))
    assert fill(tmp_path / "in", "out/").warnings == [f"these image metadata are not carried: {names}"]


@pytest.fixture
def generated(tmp_path):
    """As ComfyUI saves them: each image holds the workflow. This one is too long for a command line."""
    (tmp_path / "in").mkdir()
    for number, image in enumerate(IMAGES):
        info = PngImagePlugin.PngInfo()
        info.add_text("workflow", LONG_WORKFLOW, zip=True)
        info.add_text("seed", str(number))
        image.save(tmp_path / f"in/{number}.png", pnginfo=info)
    return tmp_path / "in"


@pytest.mark.parametrize("name", ["out/", "out.png", "out.mp4", "out.webm"])
def test_text_that_all_images_share_is_carried(generated, fill, name):
    done = fill(generated, name)
    assert done.warnings[-1] == "these image metadata are not carried: seed"
    if name in ("out/", "out.png"):
        files = [*done.output.iterdir()] if name == "out/" else [done.output]
        assert [Image.open(file).info["workflow"] for file in files] == [LONG_WORKFLOW] * len(files) != []
    else:
        with av.open(done.output) as video:
            assert {name.lower(): text for name, text in video.metadata.items()}["workflow"] == LONG_WORKFLOW
