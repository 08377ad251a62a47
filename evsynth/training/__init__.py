"""The one training loop, and the batches and augmentation that its users share."""
