import "./tensors.css";

export { TensorCard } from "./TensorCard";
