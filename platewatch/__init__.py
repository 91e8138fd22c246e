"""Licence plates from pictures, videos and cameras."""

from pathlib import Path

# In a checkout, `app`, `pipeline` and `models` are links, which some clones turn into plain files.
if not Path(__path__[0], "app").is_dir():
    __path__.append(str(Path(__path__[0]).parent))
