"""How numbers, dates and times are spelt. Each text is read alone, so no row bears on another."""
