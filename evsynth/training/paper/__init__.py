"""How Text-to-Events trains its networks. Equations go by the paper's numbers."""
