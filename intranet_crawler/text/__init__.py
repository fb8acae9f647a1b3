"""Bytes as text, and text for people. It imports nothing of ours."""
