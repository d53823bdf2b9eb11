"""The product's version. It is read from here so that a bare checkout knows it too."""

VERSION = "0.1.0"
