"""The mixed-model tests of a claim: which are planned, and what they find."""
