"""What the formats share: decoding, limits, problems, and the parts of readers and writers."""
