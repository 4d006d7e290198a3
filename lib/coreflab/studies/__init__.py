"""From a study file to papermill jobs, and running them."""
