"""Settings, one section a file. Every command loads them all, so they import nothing heavy."""
