import type { ComponentChildren } from "preact";
import { type Bounded, type Details, getDetails, type Link } from "../../api/graphInspect";
import { useRequest } from "../../hooks";
import { formatInteger } from "../../lib/format";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { labelText } from "../labels";
import { type GraphProps, selected } from "../state";
import { Facts } from "./Facts";
import { HistogramLink } from "./HistogramLink";
import { goTo, MentionRow } from "./MentionRow";
import { Trace } from "./Trace";
import "./details.css";

export function DetailsPanel({ query }: GraphProps) {
  const id = selected.value;
  const { data, error, loading } = useRequest(
    async (signal) => (id ? getDetails(query, id, signal) : undefined),
    [query, id],
  );
  if (!id) return <Notice>{t.inspect.nothingSelected}</Notice>;
  if (error && !loading) return <Notice error>{error}</Notice>;
  if (!data) return <Notice>{t.inspect.loading}</Notice>;
  return (
    <section class="details" aria-label={t.inspect.details} aria-busy={loading}>
      <Summary item={data} />
      {!data.hidden && <Trace id={data.id} />}
      <Links title={t.inspect.inputs} links={data.inputs} />
      <Part title={t.inspect.outputs} total={data.outputs.total} shown={data.outputs.items.length}>
        <Facts
          rows={data.outputs.items.map(({ shape, dtype }, place) => [
            String(place),
            [shape, dtype].filter(Boolean).join(" · ") || t.inspect.unknownTensor,
          ])}
        />
      </Part>
      <Links title={t.inspect.users} links={data.users} />
      <Table title={t.inspect.attributes} rows={data.attributes} />
      <Table
        title={t.inspect.types}
        rows={data.types?.map(([type, count]) => [type, formatInteger(count)])}
      />
      <Links title={t.inspect.parameters} links={data.parameters} />
    </section>
  );
}

function Summary({ item }: { item: Details }) {
  const count = (value = 0) => (value ? formatInteger(value) : "");
  const facts: [string, string][] = [
    [t.inspect.name, item.name === item.label ? "" : item.name],
    [t.inspect.operator, item.op === item.type ? "" : (item.op ?? "")],
    [t.inspect.module, item.module ?? ""],
    [t.inspect.operators, count(item.operators)],
    [t.inspect.values, count(item.values)],
  ];
  const badges = [item.type, t.graph.groups[item.phase]].filter(Boolean);
  return (
    <>
      <header>
        <h2>{labelText(item)}</h2>
        {badges.map((badge) => (
          <span key={badge} class="badge">
            {badge}
          </span>
        ))}
        <HistogramLink name={item.name} tags={item.histograms ?? []} />
      </header>
      <Facts rows={facts.filter(([, value]) => value)} />
      {item.notes.map((note) => (
        <p key={note} class="details-note">
          {t.inspect.notes[note] ?? note}
        </p>
      ))}
      {item.hidden && (
        <p class="details-note">
          {t.inspect.hidden}
          <button type="button" class="text-button" onClick={() => goTo(item)}>
            {t.inspect.showStored}
          </button>
        </p>
      )}
    </>
  );
}

interface PartProps {
  title: string;
  total: number;
  shown: number;
  children: ComponentChildren;
}

function Part({ title, total, shown, children }: PartProps) {
  if (total === 0) return null;
  return (
    <section aria-label={title}>
      <h3>
        {title} <span class="badge">{formatInteger(total)}</span>
      </h3>
      {children}
      {shown < total && <p class="muted">{t.inspect.more(total - shown)}</p>}
    </section>
  );
}

function Table({ title, rows = [] }: { title: string; rows: [string, string][] | undefined }) {
  return (
    <Part title={title} total={rows.length} shown={rows.length}>
      <Facts rows={rows} />
    </Part>
  );
}

function Links({ title, links }: { title: string; links: Bounded<Link> | undefined }) {
  if (!links) return null;
  return (
    <Part title={title} total={links.total} shown={links.items.length}>
      <ul>
        {links.items.map((link, place) => (
          <li key={`${place} ${link.id}`}>
            <button type="button" class="details-link" onClick={() => goTo(link)}>
              <MentionRow
                item={link}
                figure={link.value ? `= ${link.value}` : link.shape}
                remark={link.control ? t.inspect.control : link.dtype}
              />
            </button>
            <HistogramLink name={link.label} tags={link.histograms} />
          </li>
        ))}
      </ul>
    </Part>
  );
}
