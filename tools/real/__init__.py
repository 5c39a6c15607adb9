"""A real cell: its file, its cameras and their calibration."""
