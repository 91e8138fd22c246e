"""One try at one receiver: an HTTP server, an MQTT broker or a notification service."""
