"""`workbench grade`: a folder of answers becomes marks, totals and feedback."""
