import { stringCodec, urlSignal } from "./url";

/** The id of the sub-tab on show; see shell/tabs.ts. An unknown id shows the first. */
export const activeTab = urlSignal("tab", "overview", stringCodec);
