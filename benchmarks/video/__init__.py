"""Passes, CPU, delay and memory on video, from files and from live cameras."""
