"""Search. The modules here know no engine: results.py answers a request through the protocols of engine.py.

index/ is the built-in engine, opensearch/ the one for a search server, and vectors/ adds search by meaning.
"""
