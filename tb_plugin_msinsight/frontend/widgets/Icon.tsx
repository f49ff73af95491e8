/** Outlines on a 24 by 24 grid. */
const PATHS = {
  add: "M12 5v14M5 12h14",
  arrowDown: "M12 5v14M6 13l6 6 6-6",
  arrowUp: "M12 19V5M6 11l6-6 6 6",
  check: "M5 12.5l5 5 9-10",
  chevronDown: "M6 9l6 6 6-6",
  chevronLeft: "M15 6l-6 6 6 6",
  chevronRight: "M9 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  drop: "M12 4l4.7 6.3a6 6 0 1 1-9.4 0z",
  exitFullScreen: "M9 4v5H4M15 4v5h5M9 20v-5H4M15 20v-5h5",
  filter: "M4 5h16l-6 8v6l-4-2v-4z",
  fullScreen: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  grid: "M4 4h16v16H4zM4 12h16M12 4v16",
  image: "M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4M15.5 9h.01",
  layers: "M12 4l9 5-9 5-9-5zM3 14l9 5 9-5",
  log: "M4 4v16h16M7 17c1-7 4-10 13-11",
  pause: "M8 5v14M16 5v14",
  pin: "M8 4h8M9.5 4v6L6.5 14h11l-3-4V4zM12 14v7",
  play: "M8 5l11 7-11 7z",
  remove: "M5 12h14",
  reset: "M5 4v5h5M5.5 9A7.5 7.5 0 1 1 5 14.5",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  settings: "M4 7h16M4 17h16M9 4v6M15 14v6",
  sidebar: "M4 5h16v14H4zM10 5v14",
  swap: "M5 8h14M15 4l4 4-4 4M19 16H5M9 12l-4 4 4 4",
  table: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9",
  threshold: "M3 10h3M10.5 10h3M18 10h3M4 20l4-4 4-12 4 13 4 2",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
