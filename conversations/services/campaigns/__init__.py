"""Sending one template to the rows of a spreadsheet."""
