export { type Request, useRequest } from "./useRequest";
export { type Size, useSize } from "./useSize";
export { useVirtualRows } from "./useVirtualRows";
export { useVisible } from "./useVisible";
