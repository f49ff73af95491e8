/** The axes that all plots share, and the switch between linear and logarithmic. */
import { computed } from "@preact/signals";
import { listCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import type { Column } from "../columns";
import { allRows } from "../selection";
import { type Axis, makeAxis } from "./axis";

/** The keys of the columns whose scale is not the one that suits them. */
const flipped = urlSignal<readonly string[]>("sweepFlipped", [], listCodec);

const cache = computed(() => ({ rows: allRows.value, axes: new WeakMap<Column, Axis>() }));

/** Filters leave an axis as it is, so nothing moves under a brush. */
export function axisOf(column: Column): Axis {
  const { rows, axes } = cache.value;
  const log = column.kind === "number" && column.log !== flipped.value.includes(column.key);
  const known = axes.get(column);
  const axis = known?.log === log ? known : makeAxis(column, rows, log);
  axes.set(column, axis);
  return axis;
}

function LogSwitch({ axis: { column, log, ruler } }: { axis: Axis }) {
  if (!log && !((ruler?.values.at(-2) ?? 0) > 0)) return null;
  const flip = () => {
    const others = flipped.value.filter((key) => key !== column.key);
    flipped.value = others.length < flipped.value.length ? others : [...others, column.key];
  };
  return (
    <button
      type="button"
      class="plot-log"
      aria-label={t.sweepPlots.logOf(column.name)}
      aria-pressed={log}
      onClick={flip}
    >
      {t.sweepPlots.log}
    </button>
  );
}

/** A column's name with its switch. */
export function AxisTitle({ axis, place }: { axis: Axis; place: "top" | "bottom" | "corner" }) {
  return (
    <div class={`plot-title plot-title-${place}`}>
      <span title={axis.column.name}>
        <bdi>{axis.column.name}</bdi>
      </span>
      <LogSwitch axis={axis} />
    </div>
  );
}
