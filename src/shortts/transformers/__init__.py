"""The transformers, one file a method. Import them from `shortts`."""
