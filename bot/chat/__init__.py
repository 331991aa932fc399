"""The conversation: a module per feature, and the router that picks one for each update."""
