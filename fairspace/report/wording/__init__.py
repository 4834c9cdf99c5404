"""The results in plain sentences."""
