"""`accord serve`: the operations over HTTP, behind tokens."""
