"""The paper's Figures 4 and 5."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from kbqa.training.wu.study import Split, Study
from kbqa.training.wu.tables import Kept
from kbqa.training.wu.vectors import Vectors

_DPI = 80


def plot_curve(kept: Kept, path: Path) -> None:
    """Accuracy on unseen relations against the number of training relations."""
    points: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (split, name), figures in kept.items():
        if split.relations:
            points[name][split.relations].append(100 * figures["unseen"]["macro"])
    if not points:
        return
    figure = Figure(figsize=(5.5, 3.5), layout="constrained")
    axes = figure.subplots()
    for name, by_count in points.items():
        axes.plot(sorted(by_count), [fmean(by_count[count]) for count in sorted(by_count)], marker="o", label=name)
    axes.set(xlabel="Training relations", ylabel="Unseen macro accuracy (%)")
    axes.legend()
    figure.savefig(path, dpi=_DPI)


def plot_spaces(study: Study, split: Split, path: Path) -> None:
    """The relation-level vectors on two principal axes: as given, fine-tuned, and through the adapter."""
    lines = []
    for suffix in ("", "-star"):
        names = [f"hr-bilstm{suffix}", f"final{suffix}"]
        if all(study.is_trained(split, name) for name in names):
            tuned = {name: Vectors.load(study.model(split, name) / "vectors.npz") for name in names}
            lines.append({f"general{suffix}": study.general(bool(suffix))} | tuned)
    if not lines:
        return
    figure = Figure(figsize=(10, 3.2 * len(lines)), layout="constrained")
    seen = study.fold(split).seen
    for line, row in zip(lines, figure.subplots(len(lines), 3, squeeze=False), strict=True):
        for (title, vectors), axes in zip(line.items(), row, strict=True):
            for label, points in _projected(vectors, seen).items():
                axes.scatter(*points.T, s=2, linewidths=0, label=label, color="orange" if label == "seen" else "navy")
            axes.set(title=title, xticks=[], yticks=[])
    figure.axes[0].legend(markerscale=5)
    figure.savefig(path, dpi=_DPI)


def _projected(vectors: Vectors, seen: set[str]) -> Mapping[str, np.ndarray]:
    table = vectors.relation_vectors.numpy()
    centred = table - table.mean(0)
    points = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, [-1, -2]]
    is_seen = np.array([iri in seen for iri in vectors.relations])
    return {"unseen": points[~is_seen], "seen": points[is_seen]}
