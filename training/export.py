"""Write the network in the form that the package runs."""

import warnings
from pathlib import Path

import torch

from framefill.synthesis.refiner.flows import FIELDS, MOTIONS
from framefill.synthesis.refiner.inputs import View
from framefill.synthesis.refiner.sampling import SAMPLE_FRAMES
from training.network import Refiner


def export(network: Refiner, path: Path) -> None:
    example = torch.zeros(1, len(SAMPLE_FRAMES) + 3, 32, 48), torch.ones(1, MOTIONS, FIELDS, 16, 24), torch.ones(1, 5)
    sizes = {"pictures": {2: "height", 3: "width"}, "motions": {3: "rows", 4: "columns"}}
    with warnings.catch_warnings(action="ignore"):  # Tracing warns of every size that is read.
        torch.onnx.export(
            network.cpu().eval(),
            example,
            path,
            input_names=View._fields,
            output_names=("offsets", "weights"),
            dynamic_axes=sizes,
            opset_version=17,
            dynamo=False,
        )
