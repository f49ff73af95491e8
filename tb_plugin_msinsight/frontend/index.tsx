import "./styles/theme.css";
import "./styles/base.css";
import { render as mount } from "preact";
import { borrowFonts, followReloadButton, loadStylesheet } from "./shell/host";
import { Shell } from "./shell/Shell";
import { poll } from "./state/server";
import { reportAwaitedRuns } from "./state/shown";
import { followTheme } from "./state/theme";
import { followHash } from "./state/url";
import { t } from "./strings";

/** TensorBoard calls this once, in an empty iframe. */
export async function render(): Promise<void> {
  document.documentElement.lang = t.locale;
  poll();
  document.addEventListener("visibilitychange", poll);
  followHash();
  reportAwaitedRuns();
  followReloadButton();
  borrowFonts();
  await loadStylesheet();
  followTheme();
  mount(<Shell />, document.body.appendChild(document.createElement("div")));
}
