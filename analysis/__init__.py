"""Studies, the run folder, metrics and projections: all that a view or a notebook shows."""
