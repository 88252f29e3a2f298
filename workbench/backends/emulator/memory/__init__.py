"""The memory that a kernel can address."""
