"""Decisions, feedback and the plan, as pure functions."""
