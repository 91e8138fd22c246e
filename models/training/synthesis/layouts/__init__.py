"""How each kind of plate is laid out, in millimetres."""
