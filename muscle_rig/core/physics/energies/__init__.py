"""One energy a file. `model.py` lists them."""
