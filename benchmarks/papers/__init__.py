"""The experiments of the two papers that `entropy` and `covering` come from."""
