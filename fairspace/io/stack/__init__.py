"""Many raster files as one stack of bands: tiles mosaicked, and one rule for what is missing."""
