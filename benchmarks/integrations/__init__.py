"""Deliveries, measured and tried against the real programs that receive them."""
