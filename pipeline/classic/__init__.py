"""The papers' engine, one stage a file."""
