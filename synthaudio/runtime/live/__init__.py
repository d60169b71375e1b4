"""This part of the runtime sits between an engine and a sound card's callback."""
