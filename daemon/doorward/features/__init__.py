"""Numba kernels on pixels: SQI, HOG, LBP, block means and warps."""
