"""The JINZU foldable hand."""
