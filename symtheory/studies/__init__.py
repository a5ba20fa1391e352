"""What users ask of a known model: predictions, trade-offs and their verification."""
