"""Playing many games as one job: on workers, and into a folder that resumes."""
