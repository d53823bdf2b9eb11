"""Projections of pixel features to the plane. `methods.project` is the way in."""
