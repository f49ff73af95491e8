"""Recording in the style of TensorBoard, into its event files."""
