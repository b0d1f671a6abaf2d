"""python -m training CLIPS WORK: train the refiner on a folder of clips. Run it again to go on after a stop."""

import logging
from pathlib import Path

import click
import cv2
import torch

from training.corpus import gather_corpus
from training.export import export
from training.inheritance import inherit
from training.loop import Recipe, train
from training.network import Refiner
from training.quantising import quantise


@click.command(context_settings={"show_default": True})
@click.argument("clips", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--start", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A refiner.onnx to go on from."
)
@click.option("--steps", default=30_000)
@click.option("--batch", default=16, help="Windows in a step.")
@click.option("--rate", default=1.5e-3, help="The learning rate.")
@click.option("--seed", default=0)
@click.option(
    "--hold-out", multiple=True, help="A clip to validate on, without its suffix. Default: all, in new scenes."
)
@click.option("--validate", default=150, help="Scenes to validate on.")
@click.option("--calibrate", default=32, help="Scenes to find the ranges of the 8-bit layers on.")
@click.option("--threads", default=1)
def main(
    clips: Path,
    work: Path,
    start: Path | None,
    steps: int,
    batch: int,
    rate: float,
    seed: int,
    hold_out: tuple[str, ...],
    validate: int,
    calibrate: int,
    threads: int,
) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    work.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    corpus, network = gather_corpus(clips, work, hold_out, validate, seed), Refiner()
    if start:
        inherit(network, start)
    network = train(network, corpus, Recipe(steps, batch, rate, seed), work / "checkpoint.pt")
    export(network, work / "float.onnx")
    samples = (corpus.training.make(index).sample for index in range(calibrate))
    quantise(work / "float.onnx", work / "refiner.onnx", samples)


if __name__ == "__main__":
    main()
