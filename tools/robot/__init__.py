"""The Robot interface, and the Panda behind it."""
