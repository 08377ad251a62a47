"""What `params.yaml` may say. Nothing here imports torch, so that checking it is instant."""
