"""What runs inside a training process. It never imports the backend or TensorBoard."""
