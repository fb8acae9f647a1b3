"""The one decision of who may find a document."""
