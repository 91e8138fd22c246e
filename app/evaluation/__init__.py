"""Scores recognition against labelled folders of images or video."""
