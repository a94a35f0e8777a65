"""Key frames: tracks each stretch between two from both ends, and joins the two runs."""
