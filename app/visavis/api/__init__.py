"""For scripts and notebooks. Users reach these names through `import visavis`."""
