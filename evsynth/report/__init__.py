"""What lets people see and judge a dataset: its card, its Croissant record and its browser."""
