"""This package turns a preset into the numbers and kernels that the runtime plays."""
