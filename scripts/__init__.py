"""Development tasks. Nothing here is installed."""
