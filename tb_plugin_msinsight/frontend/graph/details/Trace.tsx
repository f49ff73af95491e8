import { useEffect } from "preact/hooks";
import { enumCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Segmented } from "../../widgets";
import { type Marking, marking } from "../state";

const TRACES = ["off", "upstream", "downstream", "both"] as const;
const chosen = urlSignal<(typeof TRACES)[number]>("trace", "off", enumCodec(TRACES));

const CHANNELS: Marking["channels"] = [
  { name: "origin", label: t.inspect.origin, color: "#f57c00" },
  { name: "upstream", label: t.inspect.traces.upstream, color: "#1e88e5" },
  { name: "downstream", label: t.inspect.traces.downstream, color: "#2e9e5b" },
];

/** Marks in the picture what feeds an item, and what it feeds. */
export function Trace({ id }: { id: string }) {
  const direction = chosen.value;
  useEffect(() => {
    if (direction === "off") return;
    const own: Marking = {
      overlay: { name: "trace", params: { id, direction } },
      channels: CHANNELS.filter(
        ({ name }) => direction === "both" || name === direction || name === "origin",
      ),
      fade: true,
    };
    marking.value = own;
    return () => {
      if (marking.peek() === own) marking.value = undefined;
    };
  }, [id, direction]);
  return (
    <Segmented
      label={t.inspect.trace}
      value={direction}
      options={TRACES.map((value) => ({ value, label: t.inspect.traces[value] }))}
      onChange={(value) => {
        chosen.value = value;
      }}
    />
  );
}
