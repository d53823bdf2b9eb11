"""A lesion detector for capsule endoscopy: seven colour maps, and MobileNets that scan patches.

It builds on Brzeski (2014). A *frame* is an image shrunk to its working size, and black outside
the field of view. Only `network` imports PyTorch.
"""
