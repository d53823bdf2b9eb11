"""Level-set segmentation with a joint shape and feature prior (Erdil et al., 2017).

A *level set* is a 2-D float32 map of the signed distance to a contour, negative inside.
"""
