"""Detectors: training them, keeping them in a file, and running them on new images."""
