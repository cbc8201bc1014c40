"""What each node is called, and the index that finds a node by its names."""
