"""The websocket: one follower of the event log, fanned out to every subscriber."""
