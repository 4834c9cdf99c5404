"""What each zone does differently: its own response to the season, and its lasting errors."""
