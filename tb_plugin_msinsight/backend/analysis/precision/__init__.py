"""Where two runs part, and what is wrong with the numbers of one."""
