"""Plots of results. `registry.plot_result` is the entry point."""
