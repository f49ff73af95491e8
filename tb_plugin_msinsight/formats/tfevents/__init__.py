"""TensorBoard's event files, as PyTorch, tensorboardX and TensorFlow write them."""
