"""The service: command line, cameras, storage, HTTP and deliveries."""
