"""`structrack track`: follows targets through a video and writes what was found."""
