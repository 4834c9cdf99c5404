"""Sets up the engine: a Python of its own, the torch that fits the hardware, and the other libraries."""
