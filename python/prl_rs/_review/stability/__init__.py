"""The same fit on resampled rows, and what that says of a model."""
