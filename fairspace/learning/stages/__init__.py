"""Builds a model stage by stage, keeping each stage that held-out labels support."""
