"""The `platewatch` command: one module for each of its commands."""
