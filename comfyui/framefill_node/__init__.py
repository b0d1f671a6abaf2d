"""framefill as a node of ComfyUI. Copy this folder into ComfyUI's custom_nodes."""

from contextlib import closing
from math import ceil
from typing import Any

import folder_paths
import torch
from comfy import model_management
from comfy.utils import ProgressBar

import framefill
from framefill.settings import QUALITIES

MODELS, NO_MODEL = "frame_interpolation", "none"


def _number(default: float, least: float, tooltip: str) -> tuple[str, dict[str, Any]]:
    return "FLOAT", {"default": default, "min": least, "max": 1000.0, "step": 0.001, "tooltip": tooltip}


def _switch(tooltip: str) -> tuple[str, dict[str, Any]]:
    return "BOOLEAN", {"default": False, "tooltip": tooltip}


class Interpolate:
    CATEGORY = "video"
    DESCRIPTION = "Raises the frame rate of a batch of images. It ends on the last image, so 81 doubled give 161."
    FUNCTION = "interpolate"
    RETURN_TYPES = ("IMAGE",)

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, Any]]:
        has_folder = MODELS in folder_paths.folder_names_and_paths  # An older ComfyUI has none.
        models = [NO_MODEL, *(folder_paths.get_filename_list(MODELS) if has_folder else [])]
        return {
            "required": {
                "images": ("IMAGE",),
                "factor": _number(2.0, 1.0, "New frames for each old one. It counts only while target_fps is 0."),
                "source_fps": _number(16.0, 1.0, "The frame rate of the images."),
                "target_fps": _number(0.0, 0.0, "The frame rate wanted, or 0 to use the factor."),
                "quality": (list(QUALITIES), {"default": "balanced"}),
                "loop": _switch("Fill from the last image back to the first."),
            },
            "optional": {
                "model": (models, {"default": NO_MODEL, "tooltip": "A RIFE network, for where motion is lost."}),
                "model_everywhere": _switch("Let the model draw whole frames."),
            },
        }

    def interpolate(
        self,
        images: torch.Tensor,
        factor: float,
        source_fps: float,
        target_fps: float,
        quality: str,
        loop: bool,
        model: str = NO_MODEL,
        model_everywhere: bool = False,
    ) -> tuple[torch.Tensor]:
        options: dict[str, Any] = {"fps": target_fps} if target_fps else {"factor": factor}
        if model != NO_MODEL:
            device = model_management.get_torch_device()
            options["model"] = folder_paths.get_full_path_or_raise(MODELS, model)
            options["device"] = device if device.type in ("cuda", "mps") else "cpu"
            options["model_everywhere"] = model_everywhere
        frames = framefill.interpolate_frames(
            (image.detach().float().cpu().numpy() for image in images),
            input_fps=source_fps,
            quality=quality,
            loop=loop,
            end_on_last=not loop,
            value_range=(0, 1),
            **options,
        )
        expected = ceil((len(images) - (not loop)) * (target_fps / source_fps or factor)) + (not loop)
        # One tensor, so that the result is in memory only once. A rate such as 29.97 may need a frame more.
        result = torch.empty((expected + 1, *images.shape[1:]), dtype=images.dtype)
        progress, count = ProgressBar(expected), 0
        with closing(frames):
            for count, frame in enumerate(frames, 1):
                model_management.throw_exception_if_processing_interrupted()
                result[count - 1] = torch.from_numpy(frame)
                progress.update(1)
        return (result[:count],)


NODE_CLASS_MAPPINGS = {"FramefillInterpolate": Interpolate}
NODE_DISPLAY_NAME_MAPPINGS = {"FramefillInterpolate": "Interpolate Frames (framefill)"}
