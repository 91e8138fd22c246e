"""The parts of the step from format 1 to format 2."""
