"""Workloads, tuning, timing and reporting, shared by all sections."""
