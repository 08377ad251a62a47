"""The networks, and the folder that holds them."""
