"""From camera sources to messages about passes. Start at `fleet`."""
