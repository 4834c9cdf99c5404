"""One module per command, and the steps that commands share."""
