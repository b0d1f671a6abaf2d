"""Run the network: in ONNX Runtime, or in OpenCV on a Python for which there is no ONNX Runtime yet."""

import os
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from framefill.motion.pyramid import Floats

WEIGHTS = Path(__file__).with_name("refiner.onnx")
OUTPUTS = ["offsets", "weights"]
HAS_ONNX_RUNTIME = find_spec("onnxruntime") is not None

_this_thread = threading.local()


def run_network(inputs: Mapping[str, Floats]) -> Sequence[Floats]:
    if HAS_ONNX_RUNTIME:
        return _session(WEIGHTS).run(OUTPUTS, inputs)
    if not hasattr(_this_thread, "network"):  # OpenCV keeps the inputs in the network.
        _this_thread.network = cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS, np.uint8))
    for name, value in inputs.items():
        _this_thread.network.setInput(value, name)
    return _this_thread.network.forward(OUTPUTS)


def import_onnx_runtime() -> Any:
    # The import starts the telemetry, which stores a device ID and goes online. No later call can stop that.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # On Windows they go to the system's event tracing.
    return onnxruntime


@cache
def _session(weights: Path) -> Any:
    onnxruntime = import_onnx_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Each of our threads runs it on a frame of its own.
    options.enable_mem_pattern = False  # It would keep a plan for every size of window.
    return onnxruntime.InferenceSession(weights.read_bytes(), options, ["CPUExecutionProvider"])
