"""The `fused` mapper: a Gaussian process for the surface, fitted together with each pin's bias and noise."""
