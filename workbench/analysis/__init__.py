"""What a result means: its costs, its code, its time and its peers."""
