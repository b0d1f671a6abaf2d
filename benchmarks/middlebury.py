"""The mean absolute RGB error of `framefill.between` on the Middlebury interpolation set (Baker et al.).

Each scene's folder holds frame10.png, frame11.png and the truth between them, frame10i11.png.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import framefill
from framefill.settings import QUALITIES


def error(scene: Path, quality: str) -> float:
    a, b, truth = (np.asarray(Image.open(scene / f"frame{name}.png").convert("RGB")) for name in ("10", "11", "10i11"))
    return float(np.abs(framefill.between(a, b, quality=quality).astype(int) - truth).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    scenes = [truth.parent for truth in parser.parse_args().folder.glob("*/frame10i11.png")]
    if not scenes:
        parser.error("no folder in it holds a frame10i11.png")
    for quality in QUALITIES:
        print(f"{quality}: {np.mean([error(scene, quality) for scene in scenes]):.3f} over {len(scenes)} scenes")


if __name__ == "__main__":
    main()
