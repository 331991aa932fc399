"""Simulated readers, and the peers that recommend to them."""
