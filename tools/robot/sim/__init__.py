"""The simulated cell. Only scoring and tests may read its truth."""
