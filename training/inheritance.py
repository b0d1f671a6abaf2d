"""Start from the weights of an exported refiner, which may have fewer channels."""

from pathlib import Path

import onnx
import torch

from training.network import Refiner


@torch.no_grad()
def inherit(network: Refiner, path: Path) -> None:
    """New channels get no weight in the old ones, so the network gives what the old one gave."""
    graph = onnx.load(path).graph
    old = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in old:
            values, scales = old[node.input[0]], old[node.input[1]]
            restored = (values.movedim(0, -1) * scales).movedim(-1, 0)
            old[node.output[0]] = old[node.input[0].removesuffix("_quantized")] = restored
    # The export turns the two linear layers into convolutions, and drops the names of their weights.
    nodes = {node.name: node for node in graph.node}
    of_pixels, of_cells, head = (old[nodes[name].input[1]].flatten(1) for name in ("/Conv", "/Conv_1", "/Conv_2"))
    old |= {"enter.weight": torch.cat([of_pixels, of_cells], 1), "head.weight": head}
    for name, parameter in network.named_parameters():
        parameter[: len(old[name])] = 0
        parameter[tuple(map(slice, old[name].shape))] = old[name]
