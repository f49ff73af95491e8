/** Every text that the page shows. A new file of texts is listed in en/index.ts and zh/index.ts. */
import * as en from "./en";
import { language } from "./language";
import * as zh from "./zh";

export const t: typeof en = language === "zh" ? zh : en;
