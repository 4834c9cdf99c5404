"""From imagery and labels to samples, fitted models and maps."""
