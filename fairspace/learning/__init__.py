"""Networks, the training loop and its strategies. Needs torch, and no GIS library."""
