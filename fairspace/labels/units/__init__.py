"""Which labels are one independent unit: decided here alone, for training and for audits."""
