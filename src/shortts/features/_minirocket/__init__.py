"""MiniRocket, and the methods that pool its convolutions in other ways."""
