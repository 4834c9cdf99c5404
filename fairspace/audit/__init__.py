"""From an existing map, or a field of predictions, and its reference to counts."""
