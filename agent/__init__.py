"""Drivers, the loop, runs, evaluation, studies, reports and the command line."""
