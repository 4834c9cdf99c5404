"""Means of dated rasters over zones."""
