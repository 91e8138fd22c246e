"""Cameras as actors on a Ray cluster."""
