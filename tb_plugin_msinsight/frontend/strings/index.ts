/** Every text that the page shows. Another language is another object of this type. */
import { advice } from "./en/advice";
import { compare, layers } from "./en/compare";
import { graph } from "./en/graph";
import { hparams } from "./en/hparams";
import { inspect } from "./en/inspect";
import { media } from "./en/media";
import { metrics } from "./en/metrics";
import { overview } from "./en/overview";
import { picture } from "./en/picture";
import { scalars } from "./en/scalars";
import { shell } from "./en/shell";
import { sweepPlots } from "./en/sweepPlots";
import { sweepTable } from "./en/sweepTable";

export const t = {
  locale: "en",
  shell,
  overview,
  metrics,
  scalars,
  media,
  graph,
  hparams,
  sweepPlots,
  sweepTable,
  advice,
  layers,
  compare,
  inspect,
  picture,
};
