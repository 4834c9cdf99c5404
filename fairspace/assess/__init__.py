"""From predictions and truth to counts, typed results, tables and layers."""
