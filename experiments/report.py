"""Where the experiments put their tables, plots and verdicts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from matplotlib.figure import Figure


class Report:
    """Prints Markdown and keeps it in `folder`/results.md, beside the plots."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.text = ""
        self.bounds: dict[str, bool] = {}

    def say(self, paragraph: str) -> None:
        print(paragraph, end="\n\n", flush=True)
        self.text += paragraph + "\n\n"
        (self.folder / "results.md").write_text(self.text, encoding="utf-8")

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        cells = [header, *([*map(_as_text, row)] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)
        self.say(f"### {title}\n\n" + "\n".join(lines))

    def expect(self, bound: str, held: object) -> None:
        self.bounds[bound] = bool(held)

    def conclude(self) -> None:
        """List the bounds, and fail if one is broken."""
        verdicts = [(bound, "holds" if held else "BROKEN") for bound, held in self.bounds.items()]
        self.table("Bounds", ["bound", "verdict"], verdicts)
        if broken := [bound for bound, held in self.bounds.items() if not held]:
            raise click.ClickException("broken: " + "; ".join(broken))

    @contextmanager
    def plot(self, name: str, titles: Sequence[str], projection: str | None = None) -> Iterator[list[Any]]:
        """A row of titled panels, saved as `name`.png."""
        figure = Figure(figsize=(3.6 * len(titles), 3.2), layout="constrained")
        yield [figure.add_subplot(1, len(titles), i, title=t, projection=projection) for i, t in enumerate(titles, 1)]
        figure.savefig(self.folder / f"{name}.png", dpi=72)


def _as_text(cell: object) -> str:
    return f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell)
