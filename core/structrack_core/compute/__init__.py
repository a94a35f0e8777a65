"""Compilation, vectors, matrix products and Fourier series."""
