"""VOT workspaces: we prepare them, drive the toolkit over them and check what it leaves."""
