"""A lab's people: their logins, their studies, and the history of what they did."""
