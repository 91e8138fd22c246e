"""Pixels in, plates and passes out. No sockets, database, threads or clock."""
