"""From a classifier to finished maps, tables of predictions, and the counts that score them."""
