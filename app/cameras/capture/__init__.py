"""From a camera or a file to frames."""
