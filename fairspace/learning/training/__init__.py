"""How a network is fitted: one loop for every method, for classes and yields alike."""
