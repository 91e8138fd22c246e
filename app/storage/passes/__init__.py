"""Recording, finding and deleting passes."""
