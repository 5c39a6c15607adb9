"""From an object's shape and past outcomes to the next contact."""
