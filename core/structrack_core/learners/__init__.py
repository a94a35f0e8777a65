"""Online learners that score feature vectors or maps."""
