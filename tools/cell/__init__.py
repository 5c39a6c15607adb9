"""An arm with its cameras, judge and memory, and the whole tasks that it can be given."""
