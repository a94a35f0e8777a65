"""From Struck to MBestStruck."""
