"""The networks of Text-to-Events (Ott, Wang and Liu), as published."""
