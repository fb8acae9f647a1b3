"""Links that may make a server do something, told apart from links that read and from articles about doing it."""
