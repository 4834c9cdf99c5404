"""Yield forecasts against their peers on real data, and the tables of He et al. on a synthetic world."""
