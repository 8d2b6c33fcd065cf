"""What widgets and plots both draw with: one palette, one SVG writer, and charts as plain data."""
