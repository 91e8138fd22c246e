"""Where the shapes of characters come from: our own strokes, and font files."""
