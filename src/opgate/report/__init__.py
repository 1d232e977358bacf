"""Rendering a run as HTML, JUnit, JSON and text."""
