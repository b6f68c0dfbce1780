"""Draws our time over the other's, for each figure that has a target."""

from pathlib import Path

from matplotlib import pyplot

from tests.bench.measure import Figure


def draw(figures: list[Figure], path: Path) -> None:
    rows = [(figure, figure.limit) for figure in reversed(figures) if figure.limit]
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "tablecheck"}
    _, axes = pyplot.subplots(figsize=(9, 0.42 * len(rows) + 1), layout="constrained")
    labels = [f"{figure.work} / {figure.beside}" for figure, _ in rows]
    colours = ["#2b7bba" if figure.ratio <= limit else "#d9541e" for figure, limit in rows]
    axes.barh(labels, [figure.ratio for figure, _ in rows], color=colours, height=0.6)
    axes.scatter([limit for _, limit in rows], labels, marker="|", s=300, c="black", label="target")
    for label, (figure, limit) in zip(labels, rows, strict=True):
        axes.text(1.08 * max(figure.ratio, limit), label, f"{figure.ratio:.2f}", va="center")
    axes.set(xscale="log", xlim=(0.05, 20), xlabel="our time over the other's; shorter is faster")
    axes.set_xticks([0.1, 0.3, 1, 3, 10], ["0.1", "0.3", "1", "3", "10"])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    pyplot.savefig(path, metadata={"Date": None})
