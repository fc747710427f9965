"""Benchmark sections. Each module defines `run_section(session)`."""
