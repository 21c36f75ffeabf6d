"""The bank, strikes, forfeits and moving for a seat. No I/O and no clock."""
