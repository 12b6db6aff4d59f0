"""Fitting a program to tasks: `compiling` improves its prompts, and `tuning` its plan."""
