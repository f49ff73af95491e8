import "./widgets.css";

export { Card } from "./Card";
export { Checkbox, FilterBox, type Option, Segmented, Select, Slider } from "./controls";
export { ErrorBoundary } from "./ErrorBoundary";
export { Icon, type IconName } from "./Icon";
export { IconButton } from "./IconButton";
export { Notice } from "./Notice";
export { Pager, pageOf } from "./Pager";
export { RunLabel } from "./RunLabel";
export { Tooltip } from "./Tooltip";
export { type Column, VirtualTable } from "./VirtualTable";
