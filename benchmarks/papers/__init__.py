"""The experiments of the two papers behind the classic engine."""
