"""Work on windows, on threads or on Dask."""
