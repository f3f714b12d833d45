"""What is fitted to each observer: psychometric functions, adaptive tracks and priors."""
