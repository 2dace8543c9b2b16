"""The learners, beside the operators and kernels that they share."""
