"""Plots for the paper and the report. They take plain numbers and text, and return a Figure."""
