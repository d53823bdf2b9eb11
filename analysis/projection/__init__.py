"""Projections of pixel features to the plane."""

from analysis.projection.methods import METHODS, project

__all__ = ["METHODS", "project"]
