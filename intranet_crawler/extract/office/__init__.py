"""Office, OpenDocument and RTF files, and the other formats that are XML in a zip file."""
