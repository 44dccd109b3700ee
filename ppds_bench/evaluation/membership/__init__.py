"""The membership game, and the rates by which an attack on it is judged."""
