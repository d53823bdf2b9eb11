"""Concepts learned from the labels of whole images (Maron and Lakshmi Ratan, 1998), and templates.

A *bag* is an array with a row for each instance. A positive bag has at least one instance of the
concept, and a negative one has none. A *reduced* image is 8×8 RGB in [0, 1].
"""
