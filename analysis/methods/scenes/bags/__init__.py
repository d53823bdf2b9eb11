"""Diverse Density on a table of bags, such as MUSK1."""
