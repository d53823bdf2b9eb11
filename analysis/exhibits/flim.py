"""A FLIM study's exhibits. Tables 1 to 3 and Figures 1 to 11 are numbered as in the paper."""

from analysis.exhibits import (
    diagrams,
    method_figures,
    pixel_figures,
    relation_figure,
    score_figures,
    tables,
)
from analysis.exhibits.catalogue import Paper
from analysis.exhibits.flim_text import describe_methods

PAPER = Paper(
    describe_methods,
    {
        "table1": ("Best layers", tables.best_layer_table),
        "table2": ("Layers", tables.layer_table),
        "table3": ("Ratios", tables.ratio_table),
        "table4": ("Ratio effects", tables.ratio_effect_table),
        "table5": ("Detaching effects", tables.detaching_effect_table),
        "table6": ("Decoders", tables.decoder_table),
        "figure1": ("Activations", method_figures.activations),
        "figure2": ("Patch clusters", method_figures.patch_clusters),
        "figure3": ("Patch angles", method_figures.patch_angles),
        "figure4": ("Disk priorities", method_figures.disk_priorities),
        "figure5": ("Scribbles", method_figures.scribbles),
        "figure6": ("Pipeline", diagrams.pipeline),
        "figure7": ("Architecture", diagrams.architecture),
        "figure8": ("Detections", pixel_figures.detections),
        "figure9": ("Curves", score_figures.curves),
        "figure10": ("Projections by ratio", pixel_figures.projections_by_ratio),
        "figure11": ("Projections by layer", pixel_figures.projections_by_layer),
        "figure12": ("Score map", score_figures.score_map),
        "figure13": ("Detaching", score_figures.detaching),
        "figure14": ("Separability", relation_figure.separability),
        "figure15": ("Achieved ratios", score_figures.achieved_ratios),
    },
)
