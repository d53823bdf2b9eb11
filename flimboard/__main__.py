"""``python -m flimboard``."""

import sys
from pathlib import Path

# "python -m" searches the working folder first, where a user's analysis.py would hide ours.
sys.path.insert(0, str(Path(__file__).parents[1]))

from flimboard.cli import main

main()
