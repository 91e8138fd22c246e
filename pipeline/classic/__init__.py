"""The classic engine: a file for each stage of the two papers that docs/papers.md describes."""
