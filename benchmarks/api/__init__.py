"""The service as its clients meet it: routes, subscribers, fuzzing and the soak."""
