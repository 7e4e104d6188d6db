"""Finds the dates, amounts, ids and names in a subject, with spaCy. pipeline.py joins the parts."""
