"""Docker engines, near or far. Importing the SDK is slow, so it waits for the first use."""
