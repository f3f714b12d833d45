"""What a study is: its definition, life cycle, texts, stored stimuli and preview."""
