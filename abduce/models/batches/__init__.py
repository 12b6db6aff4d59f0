"""Calls at half price, through the batch APIs of OpenAI, Anthropic and Gemini."""
