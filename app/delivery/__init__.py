"""Sends the event log to webhooks and an MQTT broker."""
