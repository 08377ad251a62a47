"""Where training clips come from. A source states what its data are, and reads them."""
