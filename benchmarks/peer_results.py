"""The results of peers.py, as Markdown tables and as a plot."""

from collections.abc import Callable, Iterator
from math import prod
from pathlib import Path
from statistics import fmean, geometric_mean

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from framefill.settings import QUALITIES

Table = dict[str, dict[str, float]]  # By clip or picture size, then by program.
Results = dict[str, Table]
Average = Callable[[list[float]], float]

MEASURES: dict[str, tuple[str, str, Average | None]] = {
    "psnr": ("Luma PSNR of hidden frames, in dB", ".2f", fmean),
    "worst": ("Luma PSNR of the worst frame, in dB", ".2f", fmean),
    "ssim": ("Luma SSIM of hidden frames", ".4f", fmean),
    "fps": ("Output frames per second (the mean is geometric)", ".1f", geometric_mean),
    "megabytes": ("Peak memory, in MB", ".0f", None),
    "second_worker": ("Speed of two workers over that of one", ".2f", None),
    "factor_8": ("Time of factor 8 over that of factor 2", ".2f", None),
}
BY_CLIP = {"psnr", "worst", "ssim"}  # The others are by picture size.


def means(table: Table, average: Average) -> dict[str, float]:
    """Only a program that ran on every row has a mean that can be compared."""
    rows = list(table.values())
    return {name: average([row[name] for row in rows]) for name in rows[0] if all(name in row for row in rows)}


def tables(results: Results) -> Iterator[str]:
    for measure, (title, style, average) in MEASURES.items():
        if not (table := results.get(measure)):
            continue
        order = sorted(table, key=None if measure in BY_CLIP else lambda size: prod(map(int, size.split("x"))))
        rows = {name: table[name] for name in order} | ({"**mean**": means(table, average)} if average else {})
        programs = list(dict.fromkeys(program for row in table.values() for program in row))
        lines = [["", *programs], ["---", *["---:"] * len(programs)]]
        lines += [[name, *(format(row[p], style) if p in row else "" for p in programs)] for name, row in rows.items()]
        yield f"{title}:\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def draw(results: Results, path: Path) -> None:
    quality, speed = means(results["psnr"], fmean), means(results["fps"], geometric_mean)
    points = {name: (speed[name], quality[name]) for name in quality if name in speed}
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="output frames per second", ylabel="PSNR of hidden frames (dB)")
    tiers = [points[tier] for tier in QUALITIES if tier in points]
    peers = [point for name, point in points.items() if name not in QUALITIES]
    axes.plot(*zip(*tiers, strict=True), "o-", label="framefill")
    axes.plot(*zip(*peers, strict=True), "s", color="grey", label="peers")
    for name, point in points.items():
        axes.annotate(name, point, xytext=(0, 7), textcoords="offset points", ha="center")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter())
    axes.margins(0.12)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=110)
