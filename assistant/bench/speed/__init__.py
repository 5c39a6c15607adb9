"""`affordant bench speed`."""
