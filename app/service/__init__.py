"""The running service: its parts, and the order in which they start and stop."""
