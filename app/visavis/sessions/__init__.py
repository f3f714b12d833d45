"""One subject's way through a study, from arrival to payment or withdrawal."""
