"""Labelling a sample of points over the imagery, one key press each."""
