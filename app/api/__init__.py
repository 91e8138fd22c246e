"""The HTTP and websocket API: one thin router a resource."""
