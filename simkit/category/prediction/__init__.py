"""`predict`: from a stored analysis or fit, who among new people will learn."""
