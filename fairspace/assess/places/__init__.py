"""Each zone for a reader: how much of it was assessed, and which classes hold it back."""
