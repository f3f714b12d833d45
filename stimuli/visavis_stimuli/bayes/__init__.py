"""What the Demon and the three experiments on priors share (Mamassian, Landy & Maloney)."""
