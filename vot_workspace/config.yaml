registry:
- ./trackers.ini
stack: stacks/supervised.yaml
