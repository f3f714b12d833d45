"""The detector and the Demon: one paradigm's own instruments, which no study depends on."""
