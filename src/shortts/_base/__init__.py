"""What all estimators share: reading X, y and weights, and stored formats."""
