"""What every layer uses: errors, text, files, and reading what people type."""
