"""Reading images and truth as people keep them, splitting them, and synthetic samples."""
