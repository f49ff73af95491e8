import type { GraphProps } from "../state";

export const Picture = (_props: GraphProps) => null;
