"""What can be worked out from a Graph: how to draw it, search it, cost it and compare it."""
