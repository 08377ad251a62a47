"""How people move: the gesture file, performances of it, and the words for them."""
