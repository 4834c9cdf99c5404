"""The figures of an assessment, as its design allows: intervals, verdicts, accuracies and areas."""
