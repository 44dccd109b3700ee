"""Figures for papers and for the page, drawn by matplotlib as PDF and PNG."""
