"""Results in a project: their looks, their order, the panel and the print layout."""
