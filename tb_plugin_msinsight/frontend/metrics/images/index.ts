import "./images.css";

export { ImageCard } from "./ImageCard";
export { ImageSettings } from "./settings";
