"""Protocols that measure the product's own code beside published methods."""
