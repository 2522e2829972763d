"""The ratios of `calls` as a picture."""

from matplotlib.figure import Figure

from benchmarks.calls import AGAINST

MARKS = {"text": "o", "dict": "s"}


def draw(ratios, path):
    figure = Figure(figsize=(10, 3.3), layout="constrained")
    panels = figure.subplots(1, len(ratios), sharey=True, sharex=True)
    for axes, (bridge, by_case) in zip(panels, ratios.items(), strict=True):
        for form, mark in MARKS.items():
            points = {case: ratio for (case, each), ratio in by_case.items() if each == form}
            axes.plot(list(points.values()), list(points), mark, label=f"as {form}", alpha=0.8)
        axes.axvline(1, color="#6b7280", linewidth=0.8)
        axes.set(title=bridge, xlabel=f"x {AGAINST[bridge]}")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_xlim(left=0)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=110, metadata={"Software": None})
