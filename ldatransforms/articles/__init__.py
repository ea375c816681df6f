"""Reading articles: formats, field names, dates and the Arrow schema."""
