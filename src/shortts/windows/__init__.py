"""Windows of long recordings: cutting, labelling, splitting and selecting them."""
