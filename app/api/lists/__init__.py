"""The routes of plate lists."""
