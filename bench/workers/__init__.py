"""Time to target on simulated workers with uneven run times."""
