"""From a score down to the boxes, pixels and kernels behind it."""
