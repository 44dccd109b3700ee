"""Short labelled sound clips. docs/speech.md describes them."""
