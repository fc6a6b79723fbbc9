"""The HTML report. Sections turn tables into parts, and the page draws the parts."""
