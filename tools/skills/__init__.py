"""Motions that operate an object, and the loop that tries and judges them."""
