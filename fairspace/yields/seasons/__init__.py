"""Which days belong to a harvest, and how their drivers are laid out in periods."""
