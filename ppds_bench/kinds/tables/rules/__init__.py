"""The rules that every row of a table obeys. docs/table-rules.md describes them.

Rules are declared, and so public. They change no sensitivity and spend nothing.

Before the method, the rules and the table's declared or noised facts decide which columns are
computed, which become gaps, and each gap's bounds. Each real row is then converted, mended or left
out by its own cells. So one more unit adds only its own rows, or fewer of them, and changes no
other. A person's rows are weighed after that. The facts are learnt from all rows, and the size is
not corrected for those left out.

After the method, computing columns, exchanging values between synthetic rows, drawing again and
`--where` read only the generator's samples and those facts. Whether sampling is refused depends on
nothing else. The count of real rows that break a rule reaches only the holder's terminal.
"""
