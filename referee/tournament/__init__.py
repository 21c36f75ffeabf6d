"""Settings, schedule, workers, results and standings."""
