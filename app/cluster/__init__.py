"""The camera workers as Ray actors. Frames stay on their node: only messages travel."""
