"""The methods of training a network. Each says what the next epoch trains on."""
