"""The synthetic sample data."""
