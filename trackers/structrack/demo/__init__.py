"""The demo: rendered sequences, evaluated and reported by the stock toolkit."""
