"""What the readers of all kinds share: units, splits, spreadsheets and downloads."""
