"""The routes by which the service is watched and run."""
