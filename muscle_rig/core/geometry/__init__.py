"""What is true of any mesh, and that no library gives us."""
