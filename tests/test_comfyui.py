"""The node, called as ComfyUI's documentation says, with stand-ins for the few functions of ComfyUI that it uses."""

import sys
import threading
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest
from clips import moving_luma
from networks import steady_weights, torch

IMAGES = torch.from_numpy(moving_luma(9))[..., None].repeat(1, 1, 1, 3) / 255


class Interrupted(BaseException):
    pass


@pytest.fixture
def comfy(monkeypatch, tmp_path):
    state = SimpleNamespace(total=None, done=0, stop_at=None)

    class ProgressBar:
        def __init__(self, total):
            state.total, state.done = total, 0

        def update(self, value):
            state.done += value

    def check():
        if state.done == state.stop_at:
            raise Interrupted

    management = SimpleNamespace(throw_exception_if_processing_interrupted=check)
    management.get_torch_device = lambda: torch.device("cpu")
    folders = SimpleNamespace(
        folder_names_and_paths={"frame_interpolation": ([str(tmp_path)], {".safetensors"})},
        get_filename_list=lambda folder: [file.name for file in tmp_path.iterdir()],
        get_full_path_or_raise=lambda folder, name: str(tmp_path / name),
    )
    monkeypatch.setitem(sys.modules, "folder_paths", folders)
    monkeypatch.setitem(sys.modules, "comfy", SimpleNamespace(model_management=management))
    monkeypatch.setitem(sys.modules, "comfy.utils", SimpleNamespace(ProgressBar=ProgressBar))
    [node] = run_path(Path(__file__).parents[1] / "comfyui/framefill_node/__init__.py")["NODE_CLASS_MAPPINGS"].values()

    def execute(images, **given):
        inputs = {name: form for group in node.INPUT_TYPES().values() for name, form in group.items()}
        values = {name: form[1]["default"] for name, form in inputs.items() if name != "images"} | given
        assert all(value in inputs[name][0] for name, value in values.items() if isinstance(inputs[name][0], list))
        with torch.inference_mode():
            outputs = getattr(node(), node.FUNCTION)(images=images, **values)
        return dict(zip(node.RETURN_TYPES, outputs, strict=True))["IMAGE"]

    state.execute = execute
    return state


@pytest.mark.parametrize(
    ("options", "frames"), [({}, 17), ({"target_fps": 24.0}, 13), ({"target_fps": 29.97}, 16), ({"loop": True}, 18)]
)
def test_it_gives_an_image_batch_and_shows_progress(comfy, options, frames):
    result = comfy.execute(IMAGES, quality="fast", **options)
    assert (result.shape, result.dtype) == ((frames, *IMAGES.shape[1:]), torch.float32)
    assert comfy.done == comfy.total == frames and 0 <= result.min() < result.max() <= 1
    assert torch.equal(result[0], IMAGES[0]) and torch.equal(result[-2 if "loop" in options else -1], IMAGES[-1])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_one_image_of_any_precision_comes_back(comfy, dtype):
    assert torch.equal(comfy.execute(IMAGES[:1].to(dtype), quality="fast"), IMAGES[:1].to(dtype))


def test_it_can_be_cancelled(comfy):
    comfy.stop_at, threads = 3, set(threading.enumerate())
    with pytest.raises(Interrupted):
        comfy.execute(IMAGES, quality="fast")
    assert comfy.done == 3 and set(threading.enumerate()) <= threads


def test_it_takes_a_model_from_comfyuis_folder(comfy, tmp_path):
    steady_weights(tmp_path / "first.safetensors", share=0.9999)
    result = comfy.execute(IMAGES[:2], quality="fast", model="first.safetensors", model_everywhere=True)
    assert torch.allclose(result[1], IMAGES[0], atol=1e-3)
