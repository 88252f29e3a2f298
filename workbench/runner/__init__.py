"""Runs Jobs in worker processes, so that no kernel can harm the notebook."""
