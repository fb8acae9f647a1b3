"""Logins: one module for each way in which a site lets us in."""
