"""Telling which posts nearly repeat an earlier one."""
