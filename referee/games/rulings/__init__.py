"""The umpire: time banks, strikes, forfeits, and moving for a seat. It uses no I/O and no clock."""
