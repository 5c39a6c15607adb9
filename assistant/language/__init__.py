"""The built-in chat model: patterns from `prompts/`, and a small encoder for the verbs that they lack."""
