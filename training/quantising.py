"""Make an exported network's convolutions work on bytes, which is quicker."""

from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace

from framefill.synthesis.refiner.inputs import View
from framefill.synthesis.refiner.runtime import import_onnx_runtime
from training.drafts import Sample


def quantise(source: Path, target: Path, samples: Iterable[Sample]) -> None:
    """The samples show what range each layer needs."""
    import_onnx_runtime()
    from onnxruntime.quantization import QuantType, quantize_static

    inputs = ({name: getattr(sample, name)[None] for name in View._fields} for sample in samples)
    quantize_static(
        source,
        target,
        SimpleNamespace(get_next=lambda: next(inputs, None)),
        op_types_to_quantize=["Conv"],
        per_channel=True,
        reduce_range=True,  # Weights of all 8 bits overflow the sums of an x86 processor without VNNI.
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
    )
