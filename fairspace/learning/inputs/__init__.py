"""From band values and positions to the rows that a model reads."""
