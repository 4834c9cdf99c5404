"""From an algorithm's parameters to a run of the engine, and from its files to the algorithm's outputs."""
