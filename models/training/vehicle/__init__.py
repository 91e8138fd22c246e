"""Trains the vehicle network: `python -m platewatch.models.training.vehicle.student --help`."""
