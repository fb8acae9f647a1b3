"""The spider and its link extractor."""
