"""Acts on the event log: runs the rules, and feeds webhooks and an MQTT broker."""
