from structrack.cli import main

main()
