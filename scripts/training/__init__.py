"""Fitting the judge's heads. Not part of the installed package."""
