"""Poses, the pinhole camera and point clouds."""
