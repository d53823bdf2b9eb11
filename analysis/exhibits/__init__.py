"""The study's tables and figures, ready for a journal."""
