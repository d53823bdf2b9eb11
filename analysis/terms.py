"""The names that readers see for columns, each with a line of help."""

from dataclasses import dataclass

NO_RELATION, TOO_FEW = "no relation shown", "cannot be measured"
# With fewer scored images than this, a correlation is called exploratory.
ENOUGH_IMAGES = 20


@dataclass(frozen=True)
class Term:
    """A name, a shorter one for tight places, and what it means."""

    name: str
    short: str
    help: str


_SEPARABILITY = {
    "neighbourhood_hit": Term(
        "Neighbourhood hit",
        "Hit",
        "The share of a pixel's ten nearest neighbours that have its class; 0.5 by chance.",
    ),
    "silhouette": Term(
        "Silhouette",
        "Silhouette",
        "How much nearer pixels are to their own class than to the other; 0 by chance.",
    ),
    "fisher_ratio": Term(
        "Fisher ratio",
        "Fisher",
        "The squared distance between the class means, over the classes' variances.",
    ),
    "probe_auc": Term(
        "Probe AUC",
        "AUC",
        "How well a linear rule from one part of the image ranks another; 0.5 by chance.",
    ),
}

METRICS = {
    "f2_50": Term("F2 at IoU 0.5", "F2", "Precision and recall in one score that favours recall."),
    "f2_75": Term("F2 at IoU 0.75", "F2@.75", "F2 when a hit must overlap its object closely."),
    "ap_50": Term("AP at IoU 0.5", "AP", "Average precision: the area under the PR curve."),
    "ap_75": Term("AP at IoU 0.75", "AP@.75", "AP when a hit must overlap its object closely."),
    "mean_ap": Term("µAP", "µAP", "The mean AP over IoU thresholds from 0.5 to 0.95."),
    "precision_50": Term("Precision at IoU 0.5", "Precision", "The share of boxes that are hits."),
    "recall_50": Term("Recall at IoU 0.5", "Recall", "The share of objects that are found."),
    "precision_75": Term("Precision at IoU 0.75", "Precision@.75", "The share of close hits."),
    "recall_75": Term("Recall at IoU 0.75", "Recall@.75", "The share of objects boxed closely."),
    "dice": Term("Dice", "Dice", "The overlap of detected and true pixels."),
    "f_beta": Term(
        "Pixel Fβ", "Fβ", "Pixel precision and recall in one score that favours precision."
    ),
    "mae": Term(
        "Saliency error", "MAE", "The mean gap between saliency and mask; lower is better."
    ),
}

# The paper's five scores, in its order, as tables head them.
SCORES = {
    "f2_50": "F2@0.5",
    "ap_50": "AP@0.5",
    "f2_75": "F2@0.75",
    "ap_75": "AP@0.75",
    "mean_ap": "µAP",
}
PROJECTIONS = {"tsne": "t-SNE", "umap": "UMAP", "pca": "PCA"}

TERMS = {
    **METRICS,
    **{
        f"{place}_{key}": Term(f"{term.name} ({where})", f"{term.short}{mark}", term.help)
        for place, where, mark in (
            ("feature", "features", ""),
            ("projection", "projection", " 2-D"),
        )
        for key, term in _SEPARABILITY.items()
    },
    "kernel_angle": Term(
        "Kernel angle (mean)", "Angle", "The mean angle between object and background kernels."
    ),
    "nearest_kernel_angle": Term(
        "Kernel angle (nearest)",
        "Nearest angle",
        "The mean angle from an object kernel to its nearest background kernel.",
    ),
    "trustworthiness": Term(
        "Trustworthiness",
        "Trust",
        "Whether neighbours in the picture are near in the features, among 1,000 sampled pixels.",
    ),
    "continuity": Term(
        "Continuity",
        "Continuity",
        "Whether neighbours in the features are near in the picture, among 1,000 sampled pixels.",
    ),
    "neighbour_recall": Term(
        "Neighbour recall",
        "Kept",
        "The share of 30 nearest neighbours that the picture keeps, for 500 sampled pixels.",
    ),
}
