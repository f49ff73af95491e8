import "./widgets.css";

export { Card } from "./Card";
export { Checkbox, type Option, Segmented, Select, Slider } from "./controls";
export { Dialog } from "./Dialog";
export { ErrorBoundary } from "./ErrorBoundary";
export { FindingList } from "./FindingList";
export { Icon, type IconName } from "./Icon";
export { IconButton } from "./IconButton";
export { Notice } from "./Notice";
export { Pager, pageOf } from "./Pager";
export { RunLabel } from "./RunLabel";
export { FilterBox, SearchBox } from "./SearchBox";
export { SeverityBadge } from "./SeverityBadge";
export { Tooltip } from "./Tooltip";
export { type Column, VirtualTable } from "./VirtualTable";
