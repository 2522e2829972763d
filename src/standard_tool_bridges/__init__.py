"""One bridge per validator. Import the one you need: this package loads none of them."""
