"""Movement primitives, inverse kinematics and clearance."""
