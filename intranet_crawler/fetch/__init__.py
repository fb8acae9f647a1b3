"""One request and its answer, over HTTP, FTP or SMB."""
