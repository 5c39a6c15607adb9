"""From an observation and a name to a mask."""
