"""Measurements that need the development tools."""
