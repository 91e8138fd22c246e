"""Synthetic plates, things that look like plates, and what a camera does to them."""
