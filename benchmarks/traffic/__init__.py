"""Simulated traffic with known truth, played to the tracker."""
