"""What people read: the page, the terminal's tables, Markdown and the spreadsheet."""
