"""What the Prefect flows in pipelines/ call. It knows git and DVC, and nothing about dialogue."""
