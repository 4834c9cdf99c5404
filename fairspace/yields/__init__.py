"""From tables to seasons, panels and forecasts."""
