"""From bare boards to a moving robot: building and uploading the firmware, and the checks that follow."""
