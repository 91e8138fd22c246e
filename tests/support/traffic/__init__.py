"""A traffic simulator: seeded episodes with known truth, and a judge of what a watcher reports."""
