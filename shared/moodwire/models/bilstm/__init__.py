"""The topic-attention BiLSTM, stacked with n-grams."""
