"""Time natevo's kernels and generations against NumPy and other libraries."""
