"""Feeding OpenSearch or Elasticsearch."""
