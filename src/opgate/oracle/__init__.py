"""From a reference to what is expected of an answer: values, error bounds and gradients."""
