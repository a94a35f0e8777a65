"""Archives of results, as the benchmarks' servers take them."""
