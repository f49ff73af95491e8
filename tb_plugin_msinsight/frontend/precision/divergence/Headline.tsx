import { batch } from "@preact/signals";
import type { ComponentChildren } from "preact";
import type { Divergence, Place, Unmatched, Verdict } from "../../api/divergence";
import type { PrecisionQuery } from "../../api/precision";
import { coloring, holdsGraph, showGraph } from "../../graph/state";
import { activeTab } from "../../state/navigation";
import { selectedRuns } from "../../state/runs";
import { t } from "../../strings";
import { FindingList } from "../../widgets";
import { nearest } from "../pairing";
import { chosenEntry, dumpRank, dumpStep, runA, runB } from "../state";
import { errorAgainst, SourceLine } from "./parts";

interface Props {
  verdict: Verdict;
  query: PrecisionQuery;
  /** Whether there are ranks to tell apart. */
  ranked: boolean;
}

export function Headline({ verdict, query, ranked }: Props) {
  const { first_divergence: first, first_nonfinite: nonfinite, unrelated } = verdict;
  const words = t.divergence;
  // The verdict already words this finding.
  const lead = verdict.findings.find(({ kind }) => kind === "first_divergence");
  const others = verdict.findings.filter((each) => each !== lead);
  const agree = !(first || nonfinite || unrelated) && verdict.compared > 0;
  const tone = agree ? "same" : first && !unrelated ? "origin" : "inherited";
  const moment = ({ step, rank, phase }: Place) =>
    words.moment(step, ranked ? (rank ?? 0) : null, words.phases[phase]);
  return (
    <>
      <section class={`verdict divergence-verdict tone-${tone}`} aria-label={words.verdict}>
        <h2>{verdict.verdict}</h2>
        {unrelated && verdict.position && <p>{words.mapping}</p>}
        {lead && <p>{lead.remedy}</p>}
        {(first || nonfinite) && !unrelated && (
          <dl class="divergence-facts">
            {first && <FirstFacts first={first} moment={moment(first)} />}
            {nonfinite && (
              <Fact label={words.nonfinite}>
                <PlaceLink place={nonfinite} /> <span class="muted">{moment(nonfinite)}</span>
              </Fact>
            )}
            {first && <GraphLink query={query} />}
          </dl>
        )}
        {!unrelated && <OneSided run={query.a} entries={verdict.only_in_a} />}
        {!unrelated && <OneSided run={query.b} entries={verdict.only_in_b} />}
        {verdict.notes.length > 0 && (
          <ul class="divergence-notes" aria-label={words.cannotTell}>
            {verdict.notes.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        )}
      </section>
      {!unrelated && others.length > 0 && <FindingList findings={others} />}
    </>
  );
}

function FirstFacts({ first, moment }: { first: Divergence; moment: string }) {
  const words = t.divergence;
  return (
    <>
      <Fact label={first.module || first.in_root ? words.module : words.entry}>
        <PlaceLink place={first} text={first.in_root ? words.root : undefined} />
      </Fact>
      <Fact label={words.cause}>{words.causes[first.cause]}</Fact>
      <Fact label={words.when}>{moment}</Fact>
      {first.error !== null && (
        <Fact label={first.slot ? words.errorIn(first.slot) : words.error}>
          {errorAgainst(first.error, first.tolerance)}
        </Fact>
      )}
      {first.source && (
        <Fact label={words.source}>
          <SourceLine frame={first.source} />
        </Fact>
      )}
    </>
  );
}

function Fact({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function PlaceLink({ place, text }: { place: Place; text?: string }) {
  const show = () =>
    batch(() => {
      dumpStep.value = place.step;
      dumpRank.value = place.rank;
      chosenEntry.value = place.name;
    });
  return (
    <button type="button" class="divergence-link" title={place.name} onClick={show}>
      {text ?? (place.module || place.name)}
    </button>
  );
}

function OneSided({ run, entries }: { run: string; entries: Unmatched }) {
  if (!entries.count) return null;
  const more = entries.count - entries.first.length;
  return (
    <p class="divergence-unmatched">
      {t.divergence.onlyIn(run, entries.count)}
      {entries.first.map((place) => (
        <PlaceLink key={place.name} place={place} text={place.name} />
      ))}
      {more > 0 && t.divergence.andMore(more)}
    </p>
  );
}

function GraphLink({ query }: { query: PrecisionQuery }) {
  const graphs = selectedRuns.value.filter(holdsGraph).map(({ name }) => name);
  const run = [query.b, query.a].find((name) => graphs.includes(name)) ?? nearest(query.b, graphs);
  if (!run) return null;
  const show = () =>
    batch(() => {
      runA.value = query.a;
      runB.value = query.b;
      showGraph(run);
      coloring.value = "divergence";
      activeTab.value = "graph";
    });
  return (
    <div class="divergence-onward">
      <button type="button" class="text-button" onClick={show}>
        {t.divergence.onGraph}
      </button>
    </div>
  );
}
