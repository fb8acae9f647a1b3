"""What is known or learnt about one site: its applications, its families of URLs, its text."""
