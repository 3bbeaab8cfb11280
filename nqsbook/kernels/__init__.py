"""The compiled inner loops. Callers validate; kernels only fill arrays."""
