"""Tables, migrations and every query. Queries take a session and return frozen dataclasses."""
