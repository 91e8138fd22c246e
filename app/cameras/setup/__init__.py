"""Adding a camera: finding it, finding its streams, and judging its picture."""
