import type { ComponentType } from "preact";
import type { GraphProps } from "./state";

export interface Panel {
  /** Its name in the URL. */
  id: string;
  title: string;
  View: ComponentType<GraphProps>;
  /** Whether it needs the width of a table. */
  wide?: boolean;
}

/** The panels beside the picture: details, search, layers, compare and pipeline, in that order. */
export const PANELS: readonly Panel[] = [];
