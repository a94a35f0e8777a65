"""What people look at: the comparison's page and files, and videos of stored results."""
