/** The two ways in which the Metrics tab shows scalars: a tag's own card, and combined charts. */
import { useEffect, useRef } from "preact/hooks";
import type { RunInfo } from "../../api/runs";
import { leaveFullScreen } from "../../state/cards";
import { t } from "../../strings";
import { ChartCard } from "./ChartCard";
import { combinations } from "./settings";

/** The chart that was just made, until the page has scrolled to it. */
let newcomer: number | undefined;

const cardId = (id: number) => `combined:${id}`;

function combine(tags: readonly string[]): void {
  newcomer = 1 + Math.max(0, ...combinations.value.map(({ id }) => id));
  leaveFullScreen();
  combinations.value = [...combinations.value, { id: newcomer, tags }];
}

/** Without tags, the chart goes. */
function retag(id: number, tags: readonly string[]): void {
  if (tags.length === 0) leaveFullScreen();
  combinations.value = combinations.value
    .map((chart) => (chart.id === id ? { id, tags } : chart))
    .filter((chart) => chart.tags.length > 0);
}

export function ScalarCard({ tags, runs }: { tags: readonly string[]; runs: readonly RunInfo[] }) {
  return <ChartCard id={`scalars:${tags.join(",")}`} tags={tags} runs={runs} onTags={combine} />;
}

export function CombinedCharts({ runs }: { runs: readonly RunInfo[] }) {
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    if (newcomer === undefined) return;
    section.current
      ?.querySelector<HTMLElement>(`[data-card="${cardId(newcomer)}"] select`)
      ?.focus();
    newcomer = undefined;
  });
  if (combinations.value.length === 0) return null;
  return (
    <section ref={section} class="scalar-combined" aria-label={t.scalars.combined}>
      <h2>{t.scalars.combined}</h2>
      <div class="card-grid">
        {combinations.value.map(({ id, tags }) => (
          <div key={id} class="card-slot">
            <ChartCard
              id={cardId(id)}
              tags={tags}
              runs={runs.filter((run) => tags.some((tag) => run.scalars.includes(tag)))}
              onTags={(chosen) => retag(id, chosen)}
              custom
            />
          </div>
        ))}
      </div>
    </section>
  );
}
