"""Cars seen from the side: brightness relations in a 100×40 window, confirmed by two wheels."""
