"""Many runs of a task in lock-step, on this computer or on a cluster, with their results on the disk."""
