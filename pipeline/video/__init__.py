"""From a camera's frames to one pass for each vehicle. Start at `watcher`."""
