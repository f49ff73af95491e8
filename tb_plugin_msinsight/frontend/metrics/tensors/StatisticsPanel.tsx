import { toNumber } from "../../api/client";
import { type Distribution, npyUrl, type Statistics } from "../../api/tensors";
import { formatInteger, formatNumber } from "../../lib/format";
import { t } from "../../strings";
import { Icon } from "../../widgets";
import { bracket, indexOf, type ShownTensor } from "./indices";

interface Row {
  label: string;
  text(statistics: Statistics): string;
  alarming?(statistics: Statistics): boolean;
}

function numericRows(exact: boolean): Row[] {
  const words = t.media.tensors;
  const measure = (key: "mean" | "std") => (s: Statistics) =>
    s.finite ? formatNumber(toNumber(s.finite[key]), 4) : "–";
  const extreme = (key: "min" | "max") => (s: Statistics) => {
    if (!s.finite) return "–";
    return exact ? s.finite[`${key}_text`] : formatNumber(s.finite[key], 4);
  };
  return [
    { label: t.media.min, text: extreme("min") },
    { label: t.media.max, text: extreme("max") },
    { label: t.media.mean, text: measure("mean") },
    { label: words.std, text: measure("std") },
    { label: words.zeros, text: (s) => formatInteger(s.zeros) },
    { label: t.shell.nan, text: (s) => formatInteger(s.nan), alarming: (s) => s.nan > 0 },
    {
      label: words.infinities,
      text: (s) => `${formatInteger(s.pos_inf)} / ${formatInteger(s.neg_inf)}`,
      alarming: (s) => s.pos_inf + s.neg_inf > 0,
    },
  ];
}

export function StatisticsPanel(props: { tensor: ShownTensor; onPick(position: number): void }) {
  const words = t.media.tensors;
  const { tensor } = props;
  const { slice, address } = tensor;
  const whole = { name: words.tensor, save: words.downloadTensor, slice: "...", of: tensor };
  const part = { name: words.slice, save: words.downloadSlice, slice: slice.text, of: slice };
  const isWhole = slice.axes.every(
    (axis, at) => axis.step === 1 && axis.length === tensor.shape[at],
  );
  const columns = isWhole ? [whole] : [whole, part];
  const rows: Row[] = [
    { label: words.table, text: (s) => formatInteger(s.count) },
    ...(tensor.numeric ? numericRows(tensor.dtype.includes("int")) : []),
  ];
  const { first_nonfinite: broken, finite } = slice.statistics;
  return (
    <div class="tensor-statistics">
      <table aria-label={words.statistics}>
        <thead>
          <tr>
            <td>{tensor.dtype.startsWith("complex") && words.byMagnitude}</td>
            {columns.map(({ name, save, slice }) => (
              <th key={name}>
                <a href={npyUrl({ ...address, slice })} download title={save} aria-label={save}>
                  {name}
                  <Icon name="download" />
                </a>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ label, text, alarming }) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              {columns.map(({ name, of: { statistics } }) => (
                <td key={name} class={alarming?.(statistics) ? "non-finite" : undefined}>
                  {text(statistics)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {broken !== null && (
        <button type="button" class="text-button" onClick={() => props.onPick(broken)}>
          {words.firstNonFinite(bracket(indexOf(slice, broken)))}
        </button>
      )}
      {finite && finite.counts.length > 1 && <SmallHistogram {...finite} />}
    </div>
  );
}

function SmallHistogram({ counts, min, max }: Distribution) {
  const peak = Math.max(...counts);
  // A bucket with a single outlier in it stays visible.
  const bars = counts.map((n, at) => `M${at} 1h.9v-${n && Math.max(0.04, n / peak)}h-.9z`);
  return (
    <div class="tensor-histogram muted">
      <svg
        viewBox={`0 0 ${counts.length} 1`}
        preserveAspectRatio="none"
        role="img"
        aria-label={t.media.tensors.distribution}
      >
        <path d={bars.join("")} />
      </svg>
      <span>{formatNumber(min, 3)}</span>
      <span>{formatNumber(max, 3)}</span>
    </div>
  );
}
