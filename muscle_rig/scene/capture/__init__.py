"""A captured take as keyframes."""
