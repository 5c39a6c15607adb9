"""The chat page. It only passes on requests and shows the conversation."""
