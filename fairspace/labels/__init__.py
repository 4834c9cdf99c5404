"""From labels to independent units and a split."""
