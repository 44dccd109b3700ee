"""The contract that every method must keep, as `ppds check` tests it."""
