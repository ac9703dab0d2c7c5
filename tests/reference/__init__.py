"""Slow, plain NumPy twins of the kernels. They share no code with the library."""
