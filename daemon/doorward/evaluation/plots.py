"""The report's plots, each as the text of an SVG picture."""

import io
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from doorward.evaluation.results import Result
from doorward.evaluation.settings import MethodName

_PALETTE = "#1f6feb #e8710a #12965b #a54fd1 #6b7785 #d1a000 #d6336c #0aa5b8 #8a5a2b"
_COLOURS = dict(zip(get_args(MethodName), _PALETTE.split(), strict=True))
_RANKS_SHOWN = 20
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.4g}%")


def rank_plot(results: Sequence[Result]) -> str:
    axes = _axes("Rank", "Probes whose subject is ranked so high")
    for result in results:
        shown = result.cmc[:_RANKS_SHOWN]
        _line(axes, range(1, len(shown) + 1), shown, result, results, marker="o")
    axes.set_xticks([rank for rank in (1, 2, 3, 5, 10, 15, 20) if rank <= len(results[0].cmc)])
    return _svg(axes)


def alert_plot(results: Sequence[Result]) -> str:
    axes, first = _axes("False alerts, among strangers", "Hits, among probes"), results[0]
    least = 0.5 / first.overall.strangers  # Stands for none, which a log scale cannot show.
    for result in results:
        if result.open_set:
            alerts, hits = zip(*result.open_set.curve, strict=True)
            across = [*(max(share, least) for share in alerts), 1]
            _line(axes, across, [*hits, hits[-1]], result, results, drawstyle="steps-post")
    if first.overall.hits and first.overall.false_alerts:
        point = max(first.overall.false_alerts.value, least), first.overall.hits.value
        axes.plot(*point, "o", color="#1c2430", label="at the set rate", clip_on=False, zorder=4)
    axes.set(xscale="log", xlim=(least, 1))
    axes.xaxis.set_major_formatter(_PERCENT)
    return _svg(axes)


def search_plot(results: Sequence[Result]) -> str:
    axes = _axes("Projections, against one for each subject", "Rank 1")
    for result in results:
        by_name = groupby(result.searches, key=lambda search: search.name)
        for style, (name, searches) in zip(("-", "--"), by_name, strict=False):
            _, _, projections, rank1 = zip(*searches, strict=True)
            label = f"{result.method.name}, {name}"
            _line(
                axes, projections, rank1, result, results, marker="o", linestyle=style, label=label
            )
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(_PERCENT)
    return _svg(axes)


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(5.6, 4), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.yaxis.set_major_formatter(_PERCENT)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#9aa4b1")
    axes.tick_params(which="both", color="#9aa4b1")
    axes.grid(color="#e8ebef")
    return axes


def _line(
    axes: Axes,
    across: Sequence[float],
    up: Sequence[float],
    result: Result,
    among: Sequence[Result],
    **style: str,
) -> None:
    """The first of the results is the report's subject. It is broad, and others lie on it."""
    name, leads = result.method.name, result is among[0]
    [line] = axes.plot(across, up, color=_COLOURS[name], label=name, markersize=6 if leads else 3)
    line.update({"linewidth": 3.6 if leads else 1.2, "zorder": 3 - leads, **style})


def _svg(axes: Axes) -> str:
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, 0), min(high, 1 + (high - low) / 50))
    axes.legend(fontsize=9, edgecolor="none")
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "doorward"}):  # The same figures, the same page.
        axes.figure.canvas.print_figure(
            text, format="svg", metadata={"Date": None, "Creator": None}
        )
    return text.getvalue()
