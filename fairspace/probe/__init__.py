"""A bias probe's target, and who noticed it."""
