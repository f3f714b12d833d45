"""Use cases: studies, sessions, answers, results and exports."""
