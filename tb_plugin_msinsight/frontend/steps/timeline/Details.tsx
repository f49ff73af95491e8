import type { ComponentChildren } from "preact";
import type { TimelineEvent } from "../../api/timeline";
import { formatInteger, formatMicroseconds } from "../../lib/format";
import { t } from "../../strings";
import { IconButton } from "../../widgets";
import { laneTitle, trackTitle } from "./layout";

interface Props {
  event: TimelineEvent;
  choose(event: number | null, reveal?: boolean): void;
  fit(): void;
}

export function Details({ event, choose, fit }: Props) {
  const words = t.timeline;
  const { from, to, total } = event.arrows;
  const link = (other: number) => (
    <button type="button" title={event.names[other]} onClick={() => choose(other, true)}>
      {event.names[other]}
    </button>
  );
  const delay = (index: number) =>
    words.delay(formatMicroseconds((to.starts[index] ?? 0) - (from.starts[index] ?? 0)));
  const launch = from.events[to.events.indexOf(event.event)];
  const facts: [string, ComponentChildren][] = [
    [words.duration, formatMicroseconds(event.duration_us)],
    [words.self, event.child !== null && formatMicroseconds(event.self_us)],
    [words.start, `${(event.start_us / 1000).toFixed(event.duration_us < 10 ? 6 : 3)} ms`],
    [
      words.calls,
      words.callsAndMean(formatInteger(event.calls), formatMicroseconds(event.mean_us)),
    ],
    [words.track, `${laneTitle(event.track.process)} · ${trackTitle(event.track)}`],
    [words.type, event.type !== event.name && event.type],
    [words.shapes, event.shapes],
    [words.scope, event.scope],
    [words.core, event.core],
    [words.parent, event.parent !== null && link(event.parent)],
  ];
  const others = launch === undefined ? to.events : [launch];
  const heading =
    launch !== undefined
      ? words.launchedBy
      : others.length < total
        ? words.launchedSome(formatInteger(others.length), formatInteger(total))
        : words.launched(formatInteger(total));
  return (
    <section class="timeline-details" aria-label={words.details}>
      <header>
        <span class="badge">{words.roles[event.role]}</span>
        <h3 aria-live="polite">{event.name}</h3>
        <IconButton icon="fullScreen" label={words.fit} onClick={fit} />
        <IconButton icon="close" label={words.close} onClick={() => choose(null)} />
      </header>
      <dl>
        {facts
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
      {total > 0 && (
        <div class="timeline-launches">
          <div class="muted">{heading}</div>
          <ul>
            {others.map((other, index) => (
              <li key={other}>
                {link(other)}
                <span class="muted">{delay(index)}</span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </section>
  );
}
