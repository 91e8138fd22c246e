"""Rules: when to act on an event, what to do, and what was decided."""
