"""An index on OpenSearch that several stores can share. follower.py feeds it, and backend.py searches it."""
