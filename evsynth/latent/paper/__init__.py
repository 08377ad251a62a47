"""Text-to-Events (Ott, Wang and Liu), as published. Equations go by the paper's numbers."""
