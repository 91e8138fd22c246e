"""The routes of passes, and the websocket."""
