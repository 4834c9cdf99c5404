"""Satellite products, as granules of named bands with their scaling and quality flags."""
