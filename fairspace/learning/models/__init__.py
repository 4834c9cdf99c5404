"""What a model is, and each kind of model."""
