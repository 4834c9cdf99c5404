"""Drawing a partitioning on the map."""
