"""The things that checks judge, and how each is found in an estate."""
