"""Design-based estimates from a probability sample: scores, areas and verdicts."""
