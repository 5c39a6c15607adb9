"""What the robot can do. Nothing here knows of chat."""
