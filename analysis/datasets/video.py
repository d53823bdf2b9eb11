"""The frames of a video file, as images named like ``clip.mp4#000012``."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

import cv2

from analysis.datasets.images import checked_pixels, suffix_of
from analysis.errors import InputError
from flimcore import Array

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg"})

# FFmpeg would print its own complaints.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def is_video(path: Path) -> bool:
    """Tell a video by its ending."""
    return suffix_of(path) in VIDEO_SUFFIXES and path.is_file()


class Video:
    """Frames count from 0. They are counted by decoding them, since headers are often wrong."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names = [f"{path.name}#{number:06}" for number, _ in enumerate(self._grabbed())]
        if not self.names:
            raise InputError(f"{path} has no frame that can be decoded. Save it as MP4.")

    def reader(self, wanted: Sequence[str]) -> Callable[[str], Array]:
        """Return a call that gives each wanted frame once, to threads that ask roughly in order."""
        frames, kept, lock = zip(self.names, self._grabbed(), strict=False), set(wanted), Lock()
        waiting: dict[str, Array] = {}

        def read(name: str) -> Array:
            with lock:
                while name not in waiting:
                    own, capture = next(frames)
                    if own in kept:
                        waiting[own] = cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
                return checked_pixels(waiting.pop(name), self.path)

        return read

    def _grabbed(self) -> Iterator[cv2.VideoCapture]:
        with ExitStack() as stack:
            capture = cv2.VideoCapture(str(self.path.resolve()), cv2.CAP_FFMPEG)
            stack.callback(capture.release)
            while capture.grab():
                yield capture
