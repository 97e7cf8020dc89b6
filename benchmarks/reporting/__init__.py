"""The implementation of report.py."""
