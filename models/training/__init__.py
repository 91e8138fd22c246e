"""Plate and scene synthesis, and the trainers."""
