"""Users' files → images and labels as they were saved. Nothing here changes a pixel's scale."""
