"""Scores, fairness measures and audit statistics, on numpy and scipy alone."""
