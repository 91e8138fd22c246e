"""Trainers of the classic engine's models. They need no PyTorch."""
