"""Small scenes whose noise is known, on which to try, train and score a filter."""
