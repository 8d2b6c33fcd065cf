"""What `mrlab grade` writes for people to read. Start at `folder`."""
