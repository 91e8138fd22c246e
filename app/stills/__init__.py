"""Single pictures: opening them, recognising them, and the JSON of their plates."""
