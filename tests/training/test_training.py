"""A tiny run of the training, and the package's warp against the one that it learns through."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner
from clips import make_clip, moving_luma

torch = pytest.importorskip("torch")

from framefill.motion.estimation import estimate_flow, prepare  # noqa: E402
from framefill.motion.presets import PRESETS  # noqa: E402
from framefill.synthesis.interval import Interval  # noqa: E402
from framefill.synthesis.motion import MotionCurve  # noqa: E402
from framefill.synthesis.refiner import inference, runtime  # noqa: E402
from training import batches, loop, warp  # noqa: E402
from training.__main__ import main  # noqa: E402
from training.batches import Batch  # noqa: E402
from training.drafts import as_frame, draw_draft  # noqa: E402
from training.export import export  # noqa: E402
from training.inheritance import inherit  # noqa: E402
from training.network import Refiner  # noqa: E402
from training.quantising import quantise  # noqa: E402
from training.scoring import refine  # noqa: E402


def scene(height=64, width=64, step=2):
    """Four pictures in Y, U and V."""
    return list(np.stack([moving_luma(4, height, width, step=step, seed=seed) for seed in range(3)], -1))


def drafted(pictures, time=0.5):
    return draw_draft(pictures, time, truth=pictures[1][..., 0])


def opinionated(**widths):
    torch.manual_seed(0)
    network = Refiner(**widths).eval()
    torch.nn.init.normal_(network.head.weight, std=0.3)
    return network


def test_a_run_that_is_stopped_ends_as_an_unbroken_one_does(tmp_path, monkeypatch):
    (clips := tmp_path / "clips").mkdir()
    make_clip(clips / "a.mp4", frames=20, size=(320, 240))

    def run(work):
        options = "--validate=1", "--calibrate=1", "--steps=4", "--batch=2"
        return CliRunner().invoke(main, [str(clips), str(tmp_path / work), *options])

    for name, value in {"REUSE": 2, "FEWEST": 2, "MOST": 3}.items():
        monkeypatch.setattr(batches, name, value)
    monkeypatch.setattr(loop, "SAVE_EVERY", 2)
    assert run("whole").exit_code == 0
    with monkeypatch.context() as stopping:
        stopping.setattr(loop, "_rate", lambda recipe, step, rate=loop._rate: rate(recipe, step) / (step < 3))
        assert run("parts").exit_code != 0
    assert run("parts").exit_code == 0
    assert (tmp_path / "parts/refiner.onnx").read_bytes() == (tmp_path / "whole/refiner.onnx").read_bytes()
    assert torch.load(tmp_path / "whole/checkpoint.pt")[1][0]["head.weight"].abs().max() > 0


def test_the_package_paints_what_training_does(tmp_path, monkeypatch):
    export(network := opinionated(), tmp_path / "random.onnx")
    monkeypatch.setattr(runtime, "WEIGHTS", tmp_path / "random.onnx")
    monkeypatch.setattr(inference, "SOUND", 0)
    pictures = scene(72, 104, step=3)
    frames = tuple(prepare(as_frame(picture, n), PRESETS["best"]) for n, picture in enumerate(pictures))
    curve = MotionCurve(Interval(frames, tuple(estimate_flow(*pair) for pair in pairwise(frames)), 1))
    warped, sample = curve.picture(curve.phase_at(Fraction(5, 4)))[0].astype(int), drafted(pictures, 0.25)
    assert np.abs(warped - refine(network, sample)).mean() < 0.2 * np.abs(warped - sample.stills[0]).mean()


def test_a_wider_network_starts_where_the_exported_one_ended(tmp_path):
    export(old := opinionated(coarse=48), tmp_path / "old.onnx")
    inherit(new := Refiner().eval(), tmp_path / "old.onnx")
    view = Batch.of([drafted(scene())]).view
    torch.testing.assert_close(new(*view), old(*view), atol=1e-3, rtol=1e-3)


def test_training_can_start_from_8_bit_weights(tmp_path):
    export(old := opinionated(), tmp_path / "float.onnx")
    quantise(tmp_path / "float.onnx", tmp_path / "bytes.onnx", [drafted(scene())])
    inherit(new := Refiner(), tmp_path / "bytes.onnx")
    for restored, exact in zip(new.parameters(), old.parameters(), strict=True):
        assert (restored - exact).abs().max() < 0.01 * exact.abs().max() + 1e-3


@pytest.mark.parametrize("change", [batches.backwards, batches.mirrored, batches.transposed])
def test_a_changed_window_still_leads_to_its_own_ends(change):
    sample = drafted(scene(), 0.25)
    window = sample._replace(
        pictures=sample.pictures[..., 8:40, 24:56],
        motions=sample.motions[..., 4:20, 12:28],
        truth=sample.truth[..., 8:40, 24:56],
        corner=np.array([8, 24]),
    )
    batch = change(Batch.of([window]))
    offsets = torch.cat([batch.motions[:, 0, :8], batch.motions[:, 1:, 2:6].flatten(1, 2)], 1)
    ends = warp.read_by_kernel(batch.frames, batch.corners, offsets.unflatten(1, (-1, 2)), 2)
    assert (ends - batch.pictures[:, :8]).abs().mean() < 0.1


def test_paths_whose_ends_agree_keep_their_speed():
    network, view = opinionated(), Batch.of([drafted(scene())]).view
    pictures, motions, *_ = view

    def change_of_speed(mismatch):
        pictures[:, 2] = pictures[:, 1] + mismatch
        offsets = network(*view)[0] - motions[:, 0, :8].repeat(1, 2, 1, 1)
        return (offsets[:, 4:6] - offsets[:, 2:4]).abs().mean()

    assert change_of_speed(0) < 1e-4 < 0.05 < change_of_speed(20)


def test_a_gpu_reads_the_ends_as_a_cpu_does():
    rng = np.random.default_rng(0)
    frames, corners = torch.from_numpy(moving_luma(4, 96, 96))[None], torch.tensor([[8, 16]])
    offsets = torch.tensor(rng.uniform(-5, 5, (1, 8, 2, 4, 4)), dtype=torch.float32)
    gathered, sampled = (read(frames, corners, offsets, 2) for read in (warp.read_by_gathering, warp.read_by_kernel))
    assert (gathered - sampled).abs().max() < 0.5
