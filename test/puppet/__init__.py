"""The puppet's tests, and the arms that they share."""
