"""The public functions, which `satplan` exports. The command line calls nothing else."""
