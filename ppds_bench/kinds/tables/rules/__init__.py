"""The rules that every row of a table obeys. docs/table-rules.md describes them."""
