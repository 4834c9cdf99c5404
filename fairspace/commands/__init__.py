"""One short file per command: it calls steps in order, and publishes. None imports another."""
