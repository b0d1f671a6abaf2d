"""Run the network on a device, for any number of threads."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from framefill.errors import FramefillError
from framefill.frame import Plane
from framefill.synthesis.model.weights import read_network

TENSOR_CORES = 7  # the first of CUDA's compute capabilities in which half precision is the faster


class Runner:
    """One thread owns the network. So it takes memory for one frame, however many threads draw."""

    def __init__(self, weights: Path, device: str) -> None:
        self.device = choose_device(device)
        self.uses_half = self.device.type == "cuda" and torch.cuda.get_device_capability(self.device)[0] >= TENSOR_CORES
        self._network = read_network(weights, self.device)
        self._owner = ThreadPoolExecutor(1, thread_name_prefix="framefill-model")

    def motion(self, pair: Plane, time: float) -> Plane:
        """As `Rife.motion`, for 8-bit frames shaped (2, height, width, 3)."""
        try:
            return self._owner.submit(self._motion, pair, time).result()
        except torch.OutOfMemoryError as error:
            raise FramefillError(f"--model: {self.device} has too little free memory; try --device cpu") from error

    @torch.inference_mode()
    def _motion(self, pair: Plane, time: float) -> Plane:
        frames = torch.from_numpy(pair).to(self.device).permute(0, 3, 1, 2).contiguous() / 255
        if self.uses_half:
            with torch.autocast(self.device.type, torch.float16):
                motion = self._network.motion(frames, time)
            if motion.isfinite().all():  # It can overflow, and some cards get it wrong.
                return motion.cpu().numpy()
        return self._network.motion(frames, time).nan_to_num().cpu().numpy()


def choose_device(name: str) -> torch.device:
    """PyTorch calls an AMD GPU under ROCm "cuda" too."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    found = ["cuda"] * bool(gpus) + [f"cuda:{n}" for n in range(gpus)] + ["mps"] * torch.backends.mps.is_available()
    found.append("cpu")
    if name not in ("auto", *found):
        raise FramefillError(f"--device {name}: PyTorch {torch.__version__} finds only {', '.join(found)}")
    return torch.device(found[0] if name == "auto" else name)
