"""The latent generator: words to event latents by diffusion, and those to events. It learns from a source."""
