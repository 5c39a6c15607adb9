"""Runs many trials, on this machine's cores or on a Ray cluster, and keeps those that have finished."""
