import { useState } from "preact/hooks";
import { type DeviceMemory, getMemory, type MemoryCurve, type Range } from "../../api/stepSummary";
import { useRequest } from "../../hooks";
import { formatInteger, formatMemory, formatMicroseconds, formatPercent } from "../../lib/format";
import { stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { type Column, Notice, Select } from "../../widgets";
import type { StepsProps } from "../state";
import { Figures, Meter, Section, ViewFindings } from "../summary/parts";
import { numberColumn, SortedTable, textColumn } from "../summary/SortedTable";
import { MemoryChart } from "./MemoryChart";

const words = t.stepMemory;
const chosenDevice = urlSignal("memoryDevice", "", stringCodec);

export function MemoryView({ query, job }: StepsProps) {
  const device = chosenDevice.value;
  const subject = JSON.stringify([query, device]);
  const [zoom, setZoom] = useState<{ subject: string; range: Range | null }>();
  const range = zoom?.subject === subject ? zoom.range : null;
  const { data, error } = useRequest(
    (signal) => getMemory(query, device, range, signal),
    [subject, range, job.version],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  const { extent, stretches } = data.curve;
  const stretch = query.step === null && stretches.length > 0 && (
    <Select
      label={words.stretch}
      value={String(stretches.findIndex((each) => each.range[0] === extent[0]))}
      options={stretches.map(({ first, last }, at) => ({
        value: String(at),
        label: t.stepSummary.stepRange(first, last),
      }))}
      onChange={(at) => setZoom({ subject, range: stretches[Number(at)]?.range ?? null })}
    />
  );
  const whole = query.step === null && stretches.length > 0 ? extent : null;
  const devices =
    data.devices.length > 1 ? (
      <Select
        label={words.device}
        value={data.device}
        options={data.devices.map((value) => ({ value, label: value }))}
        onChange={(value) => {
          chosenDevice.value = value;
        }}
      />
    ) : (
      <span class="muted">{data.device}</span>
    );
  return (
    <>
      <ViewFindings findings={data.findings} />
      {query.step !== null && !data.of_step && <p class="time-absent">{words.notOfStep}</p>}
      <Peak curve={data.curve} />
      <MemoryChart
        curve={data.curve}
        tools={
          <>
            {devices}
            {stretch}
          </>
        }
        zoomed={range !== null && String(range) !== String(whole)}
        onZoom={(next) => setZoom({ subject, range: next ?? whole })}
      />
      {data.users.length > 0 && <Users users={data.users} />}
    </>
  );
}

function Peak({ curve: { peak, peak_reserved, capacity } }: { curve: MemoryCurve }) {
  const size = (label: string, bytes: number) => ({
    label,
    value: formatMemory(bytes),
    note: capacity ? words.ofCapacity(formatPercent(bytes / capacity)) : undefined,
  });
  return (
    <Figures
      figures={[
        peak && size(words.peak, peak.bytes),
        peak && {
          label: words.peakAt,
          value: formatMicroseconds(peak.time_us),
          note: peak.step === null ? undefined : words.inStep(peak.step),
        },
        !!peak_reserved && size(words.peakReserved, peak_reserved),
        { label: words.capacity, value: capacity ? formatMemory(capacity) : words.unknown },
      ]}
    />
  );
}

function Users({ users }: Pick<DeviceMemory, "users">) {
  const largest = Math.max(...users.map((user) => user.bytes));
  const columns: Column<DeviceMemory["users"][number]>[] = [
    textColumn(words.name, (user) => user.name, 2),
    numberColumn(words.allocations, (user) => user.allocations, formatInteger),
    {
      key: "bytes",
      title: words.size,
      width: "minmax(180px, 1fr)",
      render: ({ bytes }) => (
        <Meter shares={{ allocated: bytes / largest }}>{formatMemory(bytes)}</Meter>
      ),
      sortValue: (user) => user.bytes,
    },
  ];
  return (
    <Section title={words.users} tools={<span class="muted">{words.usersHint}</span>}>
      <SortedTable label={words.users} columns={columns} rows={users} />
    </Section>
  );
}
