/** The page of `msinsight report`: the tab's components over data that the file itself holds. */
import "../styles/theme.css";
import "../styles/base.css";
import "../metrics/metrics.css";
import "../metrics/scalars/scalars.css";
import "../overview/overview.css";
import { render } from "preact";
import { smoothing } from "../metrics/scalars/settings";
import { listing } from "../state/server";
import { dark } from "../state/theme";
import { t } from "../strings";
import { report } from "./data";
import { followReveals } from "./links";
import { Report } from "./Report";
import "./report.css";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(isDark: boolean): void {
  document.documentElement.classList.toggle("dark", isDark);
  dark.value = isDark;
}

const followSystem = () => setTheme(prefersDark.matches);
followSystem();
prefersDark.addEventListener("change", followSystem);
addEventListener("beforeprint", () => {
  const width = document.querySelector(".report")?.clientWidth;
  document.documentElement.style.setProperty("--screen-width", `${width}`);
  setTheme(false);
});
addEventListener("afterprint", followSystem);

document.documentElement.lang = t.locale;
smoothing.value = report.smoothing;
listing.value = {
  version: report.version,
  loading: false,
  progress: { bytes_done: 0, bytes_total: 0 },
  logdirs: [],
  runs: [],
  problems: report.problems,
};
followReveals();
render(<Report />, document.body.appendChild(document.createElement("div")));
