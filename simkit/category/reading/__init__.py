"""Category trials, from the forms in which people save them."""
