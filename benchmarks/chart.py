"""The times of `calls` as a picture."""

from matplotlib.figure import Figure

COLOURS = {"ours": "#0b6bcb", "by hand": "#c4c9d0", "framework": "#6b7280"}


def colour(name):
    if name.startswith("standard-tool"):
        return COLOURS["ours"]
    return COLOURS["by hand" if name.endswith("by hand") else "framework"]


def draw(times, path):
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    names = sorted(times["flat"], key=times["flat"].get, reverse=True)
    for axes, (shape, each) in zip(figure.subplots(1, 2, sharey=True), times.items(), strict=True):
        values = [each[name] for name in names]
        bars = axes.barh(names, values, color=[colour(name) for name in names])
        axes.bar_label(bars, [f"{v:.1f}" if v < 100 else f"{v:.0f}" for v in values], padding=3)
        axes.set(xscale="log", xlim=(0.5, max(values) * 4), title=f"{shape.capitalize()} input")
        axes.set_xlabel("µs per call (log scale; less is better)")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110, metadata={"Software": None})
